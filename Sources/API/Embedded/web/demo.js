// The page of `martlet dev` on which a person subscribes their own browser.
const { Martlet } = await import(new URL("martlet.js", location.href).href);

const clientKey = new URLSearchParams(location.hash.slice(1)).get("key") ?? "dev-client";
const martlet = new Martlet({ app: "demo", clientKey, worker: "martlet-worker.js" });

function onClick(id, work) {
  document.getElementById(id).addEventListener("click", async () => {
    document.getElementById("outcome").textContent = await work().catch((error) =>
      error.code === "endpoint_not_allowed"
        ? "This gateway calls no real push service. Start it again as: martlet dev --web-push"
        : error.message
    );
  });
}

onClick("subscribe", async () => {
  const { id } = await martlet.subscribe({ topics: ["browsers"] });
  return `Subscribed as ${id}. Now send a push, with the gateway's API key:

curl '${location.origin}/v1/apps/demo/notifications?wait=5' -H 'Authorization: Bearer dev' \\
  -d '{"to": {"topics": ["browsers"]}, "title": "Hello", "body": "From Martlet"}'`;
});
onClick("unsubscribe", () => martlet.unsubscribe().then(() => "Unsubscribed."));
