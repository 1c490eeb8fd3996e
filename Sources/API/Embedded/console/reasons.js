// Why a push had its outcome, in words that need no knowledge of the API.

const GONE = [
  "The app is no longer on this device",
  "It was removed, or its address changed. Opening the app mends it.",
];
const BUSY = ["The push service was busy", "It asked Martlet to slow down or to try later."];

/** Each reason's headline and explanation. One that is not here is explained by the API's hint. */
const REASONS = new Map(Object.entries({
  NoActiveDevice: ["No device to send it to", "The user had no working device that takes this kind of push."],
  Filtered: ["Not in the audience", "The sender's filter left this device out, or it left the audience meanwhile."],
  OptedOut: ["Turned off", "This kind of message was off for the user, or the device had opted out of everything."],
  QuietHours: ["Quiet hours", "It came during quiet hours, when this kind of message is dropped."],
  AwaitingToken: ["Waiting for the Live Activity", "The phone has yet to say that the activity has begun."],
  Capped: ["Limit reached", "The user had already had as many messages of this kind as the app allows."],
  MissingTag: ["A personal detail was missing", "The text needs a detail, such as a name, that this user lacks."],
  NoPublicKey: ["The device has no encryption key", "The message must be encrypted, and the device registered no key."],
  LocalTimePassed: ["Too late in this time zone", "The chosen hour had already passed where the device is."],
  Cancelled: ["Cancelled by the sender", "The message was stopped before this push left."],
  Superseded: ["Replaced by a newer message", "A later version reached this device first."],
  AlreadyRead: ["Already read", "The user read or deleted it in their inbox before this push left."],
  UserChanged: ["The user left that device or token", "It was dropped so that nobody else would read it."],
  DeviceDeleted: ["The device was removed", "It was deleted while the push waited."],
  Expired: ["Ran out of time", "It could not be sent before its deadline, as happens in an outage or a pause."],
  Timeout: ["The push service did not answer", "The push may have arrived all the same."],
  ConnectionLost: ["The connection to the push service broke", "The push may have arrived all the same."],
  ProviderNotConfigured: ["This platform is not set up", "An engineer must add its credentials to the app."],
  Unsendable: ["The message was no longer valid", "The app's settings changed while it waited. Tell an engineer."],
  Unreadable: ["The stored message was damaged", "It must be sent again. Tell an engineer."],
  MessageTooLarge: ["The message was too long", "It did not fit this platform's limit. The sender must shorten it."],
  ReservedDataKey: ["The message's data was not allowed", "It uses a name that this platform keeps for itself."],
  InvalidAndroidOption: ["An Android option was wrong", "The sender must correct it and send again."],
  EndpointNotAllowed: ["This browser's push service is not allowed", "An engineer can add it to the app's settings."],
  Unregistered: GONE,
  UNREGISTERED: GONE,
  ExpiredToken: GONE,
  BadDeviceToken: ["Apple does not know this device", "Its address is wrong, or belongs to another build of the app."],
  Stale: ["The device was unused for too long", "Opening the app makes it active again."],
  TooManyRequests: BUSY,
  QUOTA_EXCEEDED: BUSY,
  ServiceUnavailable: BUSY,
  UNAVAILABLE: BUSY,
}));

/** Gives `{headline, detail}` for a delivery, or for anything else with a `status` and a `reason`. */
export function explain({ status, reason, hint, received_at, opened_at }) {
  const words = (headline, detail) => ({ headline, detail });
  if (opened_at) return words("Opened");
  if (received_at) return words("Arrived on the device");
  if (status === "accepted") return words("Handed to the push service");
  if (status === "queued" && reason === "QuietHours") return words("Held for quiet hours", "It leaves when they end.");
  if (REASONS.has(reason)) return words(...REASONS.get(reason));
  if (status === "queued") return words(reason ? "Waiting to be tried again" : "Waiting to leave", hint);
  return words(status === "failed" ? "Refused by the push service" : reason ?? "Not sent", hint);
}
