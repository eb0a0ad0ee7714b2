// Shows openapi.json. The usual viewers load their code from other sites.
import { element, fill, table } from "./elements.js";

const api = await (await fetch("openapi.json")).json();
const followed = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").pop()] : schema);

function typeOf(schema) {
  if (schema.anyOf) return schema.anyOf.map(typeOf).filter((type) => type !== "null").join(" or ");
  const limit = schema.maxItems ?? schema.maximum;
  const type = schema.items ? `list of ${typeOf(schema.items)}` : followed(schema).type;
  return limit < 1e9 ? `${type}, up to ${limit.toLocaleString("en")}` : type;
}

function fields(title, schema) {
  const { properties, required = [] } = followed(schema.items ?? schema);
  if (!properties || !Object.keys(properties).length) return [];
  const rows = Object.entries(properties).map(([name, each]) =>
    [element("code", {}, name), typeOf(each) + (required.includes(name) ? " (required)" : ""), each.description]);
  const heading = schema.items ? `${title}: ${typeOf(schema)}` : title;
  return [element("h3", {}, heading), element("div", { className: "scrolls" }, table(["Name", "Type", "Meaning"], rows))];
}

const json = (part) => part?.content["application/json"].schema ?? {};
const query = (parameters = []) => ({
  properties: Object.fromEntries(parameters.map((each) => [each.name, each.schema])),
  required: parameters.filter((each) => each.required).map((each) => each.name),
});

fill("routes", Object.entries(api.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, each]) =>
  element("section", { className: "card" }, element("h2", {}, `${method.toUpperCase()} ${path}`), element("p", {}, each.summary),
    fields("Query", query(each.parameters)), fields("Body", json(each.requestBody)), fields("Reply", json(each.responses[200]))))));
