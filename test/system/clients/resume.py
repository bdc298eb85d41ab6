"""Streams a run, resumes its interrupts and uses the other resources. Prints what it saw as JSON."""

import json
import sys

from langgraph_sdk import get_sync_client

client = get_sync_client(url=sys.argv[1], api_key=sys.argv[2])
thread = client.threads.create(metadata={"from": "python"})["thread_id"]
hello = {"messages": [{"role": "user", "content": "hello"}]}

events = list(client.runs.stream(thread, "asks", input=hello, stream_mode=["updates"]))
[asked] = events[1].data["__interrupt__"]
client.runs.wait(thread, "asks", command={"resume": {asked["id"]: "a"}})
run = client.runs.create(thread, "asks", command={"resume": "b"})
final = client.runs.join(thread, run["run_id"])
rejoined = client.runs.join_stream(thread, run["run_id"], last_event_id="-1")

client.store.put_item(["people"], "ann", {"age": 30})
assistant = client.assistants.create("steps", name="mine")
cron = client.crons.create(assistant["assistant_id"], schedule="0 9 1 1 *", input={"log": []})

print(
    json.dumps(
        {
            "events": [part.event for part in events],
            "asked": asked["value"],
            "messages": [message["content"] for message in final["messages"]],
            "rejoined": [part.event for part in rejoined][-1],
            "runs": len(client.runs.list(thread)),
            "next": client.threads.get_state(thread)["next"],
            "history": len(client.threads.get_history(thread, limit=2)),
            "found": [each["thread_id"] == thread for each in client.threads.search(metadata={"from": "python"})],
            "items": [item["value"] for item in client.store.search_items(["people"])["items"]],
            "namespaces": client.store.list_namespaces()["namespaces"],
            "schemas": client.assistants.get_schemas(assistant["assistant_id"])["graph_id"],
            "crons": [each["cron_id"] == cron["cron_id"] for each in client.crons.search()],
        }
    )
)
