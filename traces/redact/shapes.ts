export const MASK = "***";

/*
 * Every expression here stays linear: it either starts at the edge of a word, so that a word is read once,
 * or has a bound on how far it reads before it can fail.
 */

const TOKENS = [
  /sk-[\w-]{16,}/, // OpenAI, Anthropic, OpenRouter
  /[sr]k_(?:live|test)_\w{16,}|whsec_\w{16,}/, // Stripe
  /gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}/,
  /xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}/, // Slack
  /(?:AKIA|ASIA)[A-Z0-9]{16}/, // AWS
  /AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}/, // Google
  /(?:hf|gsk|npm|r8)_[A-Za-z0-9]{30,}|lsv2_\w{20,}|(?:xai|pplx|tvly|pypi)-[\w-]{24,}/,
  /SG\.[\w-]{16,}\.[\w-]{16,}/, // SendGrid
  /EAA[A-Za-z0-9]{60,}/, // Meta
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/, // JSON Web Token
  /[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}/, // Discord
  /athar_[\w-]{24,}/,
];

/** Each match is replaced by its first group, if it has one, and the mask. */
const SHAPES = [
  new RegExp(
    String.raw`(^|[^\w-]|\\[nrt]|%[0-9A-F]{2})(?:${TOKENS.map(({ source }) => source).join("|")})`,
    "g",
  ),
  // A key that was cut short has no END line.
  /()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/g,
  /(\D|^)\d{6,12}(?::|%3A)[\w-]{34,}/g, // Telegram, also inside /bot<token>/
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(:\/\/[^\s/:@"']{0,256}:)(?!\d{1,5}[/?#"',])(?:(?!:\/\/)[^\s"]){1,256}(?=@[\w[])/g,
  /(:\/\/)[\w%.~-]{16,256}(?=[@:][^\s/@]{0,16}(?<=@))/g, // a token as the user of a URL
  /(\b(?:api|access|secret) key(?: provided| is)?:? ["']?)(?=[\w.-]{0,40}\d)[\w.+/=-]{8,}/gi, // in error texts
  /(\b(?:login \S{1,128}\s{1,16}password|aws_secret_access_key|aws_session_token) )(?![=:])\S+/g, // .netrc, aws configure
  /((?:token|password|secret|api_?key)%3D)(?:(?!%26)[^\s&"'])+/gi, // a URL inside a URL
  /([?&](?:key|sig|signature|x-amz-signature|x-goog-signature)=)[^\s&"'#]+/gi,
  /(\b(?:[Bb]earer|BEARER) +)(?![A-Z]?[a-z]{1,19}\.?(?![\w.~+/=-]))[\w.~+/=-]{8,}/g, // but not a plain word
  /(\s(?:-u|--user|--proxy-user)[ =]?["']?(?!\d{1,6}:\d)[^\s:"']{1,128}:)(?!\/\/)[^\s"']+/g,
  /(\b(?:(?:mysql|mysqldump|mariadb)\b[^\n|;&]{0,200}? -p|(?:sshpass|docker login[^\n|;&]{0,200}?) -p ?|redis-cli\b[^\n|;&]{0,200}? -a ))(?:"[^"\n]*"?|'[^'\n]*'?|\S+)/g,
];

/** Masks what is a credential by its look or by its place in a URL, header or command. */
export function maskShapes(text: string): string {
  return SHAPES.reduce((masked, shape) => masked.replace(shape, `$1${MASK}`), text);
}
