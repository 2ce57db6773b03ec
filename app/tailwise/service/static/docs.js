// The API's reference. Its examples go to this page's own server, whatever the path prefix.

const spec = await (await fetch("openapi.json")).json();
spec.servers = [{ url: new URL(".", location.href).href.replace(/\/$/, "") }];
SwaggerUIBundle({ spec, dom_id: "main", deepLinking: true });
