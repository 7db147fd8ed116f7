// Prints a cell's flag for each context, as the OFREP provider for Node reads it.
import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";

const { url, token, cell, contexts } = JSON.parse(process.argv[2]);
await OpenFeature.setProviderAndWait(
  new OFREPProvider({ baseUrl: url, headers: [["Authorization", `Bearer ${token}`]] }),
);
const flags = contexts.map((context) => OpenFeature.getClient().getBooleanDetails(cell, false, context));
console.log(JSON.stringify(await Promise.all(flags)));
