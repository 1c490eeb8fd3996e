// Finding a user.
import { h, show } from "./dom.js";
import { card, empty, field, heading, hint, paged, table, tagChips } from "./parts.js";
import { userPage } from "./user.js";

export async function users(view) {
  const { id, cursor, erased } = view.query;
  if (id) return userPage(view, id);
  const page = await view.api.list("users", { cursor });
  const box = h("input", { required: true, autocapitalize: "none", spellcheck: "false" });
  const onsubmit = (event) => {
    event.preventDefault();
    view.go(view.url("users", { id: box.value.trim() }));
  };
  const columns = {
    "User": (user) => view.userLink(user.id),
    "Tags": (user) => tagChips(user.tags),
    "Language": (user) => user.locale,
    "Time zone": (user) => user.time_zone,
  };
  const nothing = empty("No records yet", "A user who has only devices is not listed, but can be looked up above.");
  show(
    view.main,
    heading("Users"),
    erased && h("p.notice", { role: "status" }, "The user was erased."),
    card(
      "Why did somebody get nothing?",
      h("form.tools", { onsubmit }, field("User id", box), h("button.primary", "Look up")),
      hint("It is the id that your own systems know them by. Their page shows what was sent, and what became of it."),
    ),
    card("Users with tags or preferences", paged(view, page, (items) => table(columns, items), nothing)),
  );
}
