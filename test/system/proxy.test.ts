import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { athar } from "../support/cli.ts";
import { tempFolder, tempHome } from "../support/home.ts";
import { modelServer } from "../support/model-server.ts";

test("a model call goes through HTTPS_PROXY, and still checks the certificate", async () => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(tempFolder(), name));
  const make = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=model.test".split(" ");
  execFileSync("openssl", [...make, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const model = await modelServer(["Hello."]);
  const asked: string[] = [];
  // Whatever host is asked for, the tunnel ends at the scripted model.
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    asked.push(`${url} ${headers.authorization}`);
    if (headers["proxy-authorization"] !== `Basic ${btoa("ann:p@ss")}`)
      return socket.end("HTTP/1.1 407 No\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new TLSSocket(socket, {
      isServer: true,
      key: readFileSync(key),
      cert: readFileSync(cert),
    });
    pipeline(secure, connect(Number(new URL(model.url).port), "127.0.0.1"), secure, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());

  const providers = { local: { base_url: "https://model.test/v1", api_key_env: "K", attempts: 1 } };
  const home = tempHome({ config: { ...model.config, providers }, dotenv: { K: "k-123" } });
  const run = (login: string, env: object = { NODE_EXTRA_CA_CERTS: cert }) =>
    athar(home, ["run", "hi"], {
      env: { ...env, HTTPS_PROXY: `http://${login}@127.0.0.1:${(proxy.address() as AddressInfo).port}` },
    });

  expect(await run("ann:p%40ss")).toMatchObject({ code: 0, stdout: "Hello.\n" });
  expect(model.requests[0].headers).toMatchObject({ host: "model.test", authorization: "Bearer k-123" });
  expect((await run("ann:wrong")).stderr).toContain("through HTTPS_PROXY (HTTP 407)");
  expect((await run("ann:p%40ss", {})).stderr).toContain("SELF_SIGNED");
  expect(asked).toEqual(Array(3).fill("model.test:443 undefined"));
});
