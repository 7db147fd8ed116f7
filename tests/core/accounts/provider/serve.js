// A certified OpenID provider on loopback. Its own login form takes any name, and the name decides the groups.
import Provider from "oidc-provider";

const [port, callback] = process.argv.slice(2);
const groups = { "o'brien@example.com": ["ml", "leads"], outsider: [] };

new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "judgecert",
      client_secret: "secret",
      redirect_uris: [callback],
      token_endpoint_auth_method: "client_secret_post",
    },
  ],
  claims: { profile: ["preferred_username"], email: ["email"], groups: ["groups"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub, groups: groups[sub] }) }),
}).listen(port, "127.0.0.1");
