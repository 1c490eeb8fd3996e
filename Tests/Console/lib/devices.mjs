// Devices for the console to show.
import { token } from "../../Acceptance/lib/world.mjs";
import { MARKUP } from "./guard.mjs";

export const ANDROID = { token: "device1:APA91bMadeUpForTheConsole", provider: "fcm" };

/** Has the simulator of `martlet dev` say that the n-th token is gone, to a notification that is labelled MARKUP. */
export async function retire(gateway, n) {
  await gateway.expect(204, "POST", "/simulator/rules", { reason: "Unregistered", token: token(n), times: 1 });
  await gateway.send({ to: { tokens: [token(n)] }, body: "Hi", label: MARKUP });
}
