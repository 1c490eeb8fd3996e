// Written by `node test/lib/openapi.mjs` from the gateway's OpenAPI document. Do not edit it.
// deno-lint-ignore-file no-explicit-any

export type APNsOptions = {
  /** A whole payload, in place of the content fields. It is sent as it is, except for white space. */
  payload?: JSONObject | null;
  /** In place of the bundle id. */
  topic?: string | null;
};

/** FCM's Android options, under their own names. They go into `android.notification`, except that `restricted_package_name` and the `…_ok` flags go into `android`. A malformed `vibrate_timings`, `light_settings` or `image` is `InvalidAndroidOption`. */
export type AndroidOptions = {
  channel_id?: string | null;
  icon?: string | null;
  color?: string | null;
  sound?: string | null;
  tag?: string | null;
  ticker?: string | null;
  image?: string | null;
  visibility?: string | null;
  proxy?: string | null;
  click_action?: string | null;
  notification_priority?: string | null;
  restricted_package_name?: string | null;
  sticky?: boolean | null;
  local_only?: boolean | null;
  default_sound?: boolean | null;
  default_vibrate_timings?: boolean | null;
  default_light_settings?: boolean | null;
  direct_boot_ok?: boolean | null;
  bandwidth_constrained_ok?: boolean | null;
  restricted_satellite_ok?: boolean | null;
  notification_count?: number | null;
  event_time?: string | Date | null;
  vibrate_timings?: readonly string[] | null;
  light_settings?: JSONObject | null;
};

export type App = {
  name: string;
  /** As this node sees it. */
  health: ProviderHealth[];
  /** Deliveries without an outcome. It is null when the store cannot be read, as `queue_oldest_seconds` is. */
  queued: number | null;
  /** For how long the oldest push that is due has been so. */
  queue_oldest_seconds: number | null;
  /** The first damage that this node has met in the database since its start. */
  store_damage: string | null;
  /** Whether it sends to the simulator of `martlet dev`. */
  simulated: boolean;
  /** Whether all its sending is held. It is null when the store cannot be read. */
  paused: boolean | null;
  /** When its APNs certificate expires, if it has one. */
  credential_expires_at: string | null;
  purposes: Purpose[];
  /** The language of the plain fields. */
  locale: string;
};

export type AppPage = {
  items: App[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

/** The union of all that it names. Each active device gets one push. Devices that register after a fan-out has begun are left out of its topics and `all`. */
export type Audience = {
  users?: readonly (string | number)[] | null;
  /** Each push is for whoever had the device when the request was accepted, as with `tokens`. A push for a guest still goes to the device's first user, unless that user took the token over from the guest's installation. */
  devices?: readonly string[] | null;
  topics?: readonly string[] | null;
  /** They need no registration. One is tried even if its device is retired, unless it has opted out. Entries that are not tokens come back in `rejected`, and the rest are sent. If that leaves `to` empty, the answer is 422. */
  tokens?: readonly string[] | null;
  all?: boolean | null;
  /** Of `tokens`. */
  provider?: Provider | null;
  /** A first guess. */
  environment?: Environment | null;
  /** The `id` of a broadcast channel. It stands alone. */
  channel?: string | null;
  /** Notifications' ids. Each stands for the devices whose push was accepted, and that have not changed user since. It does not reach a user who had only the inbox item. */
  reached?: readonly string[] | null;
  /** Lists' names. Each stands for the users that it has when the notification starts. Members count as named users do, so one who gets no push is logged as `skipped`. */
  lists?: readonly string[] | null;
};

/** These are recorded only when a signed-in person does them: `notification.create`, `user.update`, `inbox.update`, `device.update`, `device.delete`, `channel.create` and `channel.delete`. A cancellation by `"replace": true` is not recorded. */
export type AuditAction =
  | "notification.create"
  | "notification.cancel"
  | "notification.recall"
  | "notification.pause"
  | "notification.resume"
  | "app.pause"
  | "app.resume"
  | "template.put"
  | "template.delete"
  | "list.put"
  | "list.delete"
  | "schedule.create"
  | "schedule.delete"
  | "devices.import"
  | "devices.export"
  | "devices.restore"
  | "user.export"
  | "user.erase"
  | "user.update"
  | "device.update"
  | "device.delete"
  | "inbox.update"
  | "channel.create"
  | "channel.delete"
  | "reload";

export type AuditEntry = {
  at: string;
  /** The API key's name, or the person's. It is null for a signal, `serve --paused` or `martlet restore`. */
  key: string | null;
  /** The caller's. It is null where `key` is. */
  address: string | null;
  /** It is null for `reload`. */
  app: string | null;
  action: AuditAction;
  /** The id of the notification, schedule, channel, device or user, or the name of the template or list. An import or export has `devices` or `users`, and a receipt has its notification's id. A cancellation by label has the first id and the number of others, never the label. It is null for an action on a whole app, for erasure, for unregistering, and for a user who is unknown or has been erased. */
  subject: string | null;
};

export type AuditPage = {
  items: AuditEntry[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

export type AuditedAction = {
  action: string;
  at: string;
};

export type Authorization = "not_determined" | "denied" | "authorized" | "provisional" | "ephemeral";

export type BadgeCount = "unread";

/** A notification with an idempotency key of its own. */
export type BatchEntry = NotificationRequest & {
  idempotency_key?: string | null;
};

export type BatchRequest = {
  notifications: readonly BatchEntry[];
};

/** A large batch is committed in steps. If the database fails part-way, the earlier entries stand, and each of the rest has an `error` with `store_unavailable`. */
export type BatchResult = {
  items: (Notification | Refusal)[];
};

export type Cancellation = {
  label: string;
};

export type CancellationResult = {
  cancelled: number;
};

export type Channel = {
  /** For `to.channel`. */
  id: string;
  /** Apple's id, for the app. */
  channel_id: string;
  environment: Environment;
  store_latest: boolean;
  created_at: string;
};

export type ChannelPage = {
  items: Channel[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

export type ChannelRequest = {
  environment?: Environment | null;
  /** Whether Apple keeps the newest push for devices that are offline. The push also needs a `ttl`. */
  store_latest?: boolean | null;
};

/** All that a client key is told. */
export type ClientDevice = {
  id: string;
  status: DeviceStatus;
};

export type CountedPush = {
  purpose: string;
  at: string;
};

/** For a large audience, `total` starts at 0 and grows as the audience is read. An audience is small if it names no list, at most 100 users, devices and tokens, and at most 20 topics, and comes to at most 100 recipients. Also, no user or topic in it may have over 100 devices before `where` is applied. `all` counts as a topic. */
export type Counts = {
  total: number;
  queued: number;
  accepted: number;
  failed: number;
  expired: number;
  cancelled: number;
  skipped: number;
};

/** What became of one notification for one recipient. A key without `read` or `devices` sees only the token, user or device id that its own request named. */
export type Delivery = {
  notification_id: string;
  device_id: string | null;
  /** As it was then. */
  token: string | null;
  /** As it was then. */
  user: string | null;
  provider: Provider | null;
  environment: Environment | null;
  status: DeliveryStatus;
  /** The provider's own word, or Martlet's, such as `Superseded` (a later push had the same `collapse_id`) or `Unreadable` (the stored request could not be read back). */
  reason: string | null;
  /** The provider's own explanation of a refusal: one line of at most 512 bytes, without the token. If it gave none, this may say that a fallback zone was used, or that a locale was not understood. */
  detail: string | null;
  /** What to do, in plain words. */
  hint: string | null;
  provider_status: number | null;
  /** The `apns-id`, which is the same on every attempt, or the name that FCM or a push service gave the message. */
  provider_id: string | null;
  /** Apple's id for the push in its Push Notifications Console. Apple gives it only in the sandbox. */
  apns_unique_id: string | null;
  attempts: number;
  finished_at: string | null;
  next_attempt_at: string | null;
  received_at: string | null;
  opened_at: string | null;
  purpose: string | null;
  /** Its notification's. */
  label: string | null;
  /** Its notification's, before translation and placeholders. */
  title: string | null;
};

export type DeliveryPage = {
  items: Delivery[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

export type DeliveryStatus = "queued" | "accepted" | "failed" | "expired" | "cancelled" | "skipped";

export type Device = {
  id: string;
  token: string;
  provider: Provider;
  kind: TokenKind;
  environment: Environment | null;
  user: string | null;
  topics: string[];
  tags: Record<string, string>;
  locale: string | null;
  time_zone: string | null;
  app_version: string | null;
  status: DeviceStatus;
  /** Why it was retired: the provider's word, `Stale`, or `OptedOut` for an imported opt-out. */
  reason: string | null;
  created_at: string;
  registered_at: string | null;
  retired_at: string | null;
  /** With the kind `liveactivity`: your name for the activity. */
  activity: string | null;
  /** P-256, X9.63, base64. */
  public_key: string | null;
  settings: Permissions | null;
  opted_out: boolean;
  /** The purposes that were turned off on this device, or by an earlier user of it. */
  off_purposes: string[];
  format: PayloadFormat;
};

export type DeviceCounts = {
  total: number;
  active: number;
  retired: number;
};

/** Only the providers that have devices. */
export type DeviceCountsByProvider = {
  apns?: DeviceCounts;
  fcm?: DeviceCounts;
  webpush?: DeviceCounts;
};

export type DevicePage = {
  items: Device[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

/** A JSON merge patch: `null` clears a field. */
export type DevicePatch = {
  user?: string | number | null;
  kind?: TokenKind | null;
  /** A first guess. */
  environment?: Environment | null;
  topics?: readonly string[] | null;
  add_topics?: readonly string[] | null;
  remove_topics?: readonly string[] | null;
  tags?: TagValues | null;
  locale?: string | null;
  time_zone?: string | null;
  app_version?: string | null;
  format?: PayloadFormat | null;
  /** With the kind `liveactivity`: your name for the activity. */
  activity?: string | null;
  /** P-256, X9.63, base64. */
  public_key?: string | null;
  settings?: Permissions | null;
  /** The device gets nothing until this is set to false. */
  opted_out?: boolean | null;
  /** Replaces the purposes that stay off on this token. Those that its installation has turned off are not affected. */
  off_purposes?: readonly string[] | null;
};

/** Needs `token` or `installation`. */
export type DeviceSelection = {
  /** An APNs token may be in either case, with spaces or brackets, or in base64. */
  token?: string | null;
  /** A random secret that the app makes once and keeps. Required with a client key. */
  installation?: string | null;
  /** From a backend: only if this user still owns them. */
  user?: string | number | null;
};

export type DeviceStatus = "active" | "retired";

export type DeviceSummary = {
  total: number;
  active: number;
  retired: number;
  by_provider: DeviceCountsByProvider;
};

export type DryRun = {
  rejected: RejectedToken[];
  counts: DryRunCounts;
  preview: Preview;
  as_user?: PreviewSubject;
};

export type DryRunCounts = {
  total: number;
  skipped: number;
};

/** A request may also spell `sandbox` as `development`. */
export type Environment = "production" | "sandbox";

/** Any match here excludes. */
export type Exclusion = {
  tags?: TagFilter | null;
  /** `fr` includes `fr-CA`, `zh-Hant` includes `zh-TW`, and `es-419` includes `es-MX`. */
  locales?: readonly string[] | null;
  providers?: readonly Provider[] | null;
  topics?: readonly string[] | null;
  users?: readonly (string | number)[] | null;
  devices?: readonly string[] | null;
  app_version?: VersionComparison | null;
  /** Devices that last registered no more than this many seconds before the notification started. */
  seen_within?: number | null;
  /** A stable share of people, from 0 to 100. */
  percentile?: Percentile | null;
  /** Lists' names. Their members are those that they have when the notification starts. */
  lists?: readonly string[] | null;
};

export type FCMOptions = {
  /** A whole FCM message without its target, in place of the content fields. If `apns.payload` is given too, each goes to its own provider. Otherwise only FCM devices get the push. `ttl`, `collapse_id` and `track` are added where the message lacks them, but `priority` is not. */
  message?: JSONObject | null;
};

/** Narrows the registered devices of the audience. A device must match every entry, and matches a list if it matches any of its values. A named user or device that is left with nothing is logged as `skipped`, with `Filtered`. A push that has to wait is checked again before it leaves, except against `not.lists`. */
export type Filter = {
  tags?: TagFilter | null;
  /** `fr` includes `fr-CA`, `zh-Hant` includes `zh-TW`, and `es-419` includes `es-MX`. */
  locales?: readonly string[] | null;
  providers?: readonly Provider[] | null;
  topics?: readonly string[] | null;
  not?: Exclusion | null;
  users?: readonly (string | number)[] | null;
  devices?: readonly string[] | null;
  app_version?: VersionComparison | null;
  /** Devices that last registered no more than this many seconds before the notification started. */
  seen_within?: number | null;
  /** A stable share of people, from 0 to 100. */
  percentile?: Percentile | null;
};

export type FormerToken = {
  token: string | null;
  device_id: string;
  ended_at: string;
};

export type ImportResult = {
  created: number;
  updated: number;
  /** Known tokens or users, and rows that are no push devices. */
  skipped: number;
  rejected_count: number;
  /** The first 10,000. */
  rejected: RejectedRow[];
  /** The first 100 columns or fields that were not used. */
  ignored_columns: string[];
  /** By cause. `known`: the token is registered, and `overwrite` was not given. `newer`: the API has been told something since the row's time. `other_platform`: e-mail, SMS or the like. `no_token`: the row has none. `no_keys`: a browser without its keys. `conflict`: the row conflicts with the device that it was to overwrite. */
  skipped_by: Record<string, number>;
  /** Such as a file without users, unreadable zones, locales or times, and tags like `12,5`, which `where` does not take for numbers. */
  warnings: string[];
};

export type InboxDeletion = {
  ids: readonly string[];
};

/** Its text is whole and never sealed, with placeholders filled as they were when it appeared. The language, zone and tags are those of the user's record, or else of the newest device. */
export type InboxItem = {
  /** The notification's. */
  id: string;
  /** When it appeared: when the notification started, or with `local_time` at the user's hour. A device in another zone gets its push at another time. With `rate`, the item may wait for its push's turn. */
  created_at: string;
  read_at: string | null;
  purpose: string | null;
  title: string | null;
  subtitle: string | null;
  body: string | null;
  link: string | null;
  attachment_url: string | null;
  thread_id: string | null;
  data: JSONObject;
};

export type InboxPage = {
  items: InboxItem[];
  next_cursor: string | null;
  /** Of the whole inbox. */
  unread: number;
};

/** It takes exactly one of these. Ids that are not in the inbox are ignored. */
export type InboxRead = {
  ids?: readonly string[] | null;
  thread_id?: string | null;
  /** That item, and all older ones. */
  up_to?: string | null;
};

/** A request may also spell `time-sensitive` as `time_sensitive`. */
export type InterruptionLevel = "passive" | "active" | "time-sensitive" | "critical";

/** An object with any members. */
export type JSONObject = Record<string, any>;

export type Key = {
  name: string;
  scopes: Scope[];
  /** Null for all. */
  apps: string[] | null;
  expires_at: string | null;
  /** Null for all. */
  purposes: string[] | null;
  /** For a person who has signed in. */
  role: string | null;
};

export type ListPage = {
  items: UserList[];
  next_cursor: string | null;
};

export type ListUpload = {
  name: string;
  /** Distinct users. */
  count: number;
  updated_at: string;
  /** The ids that were left out because their users have been erased. */
  erased_count: number;
  rejected_count: number;
  /** The first 10,000. */
  rejected: RejectedRow[];
};

export type LiveActivity = {
  event: "start" | "update" | "end";
  /** The name that its token is registered with. If a start gives it, updates wait for that token. */
  activity?: string | null;
  state: JSONObject;
  attributes_type?: string | null;
  attributes?: JSONObject | null;
  /** With `update` or `end`. */
  stale_at?: string | Date | null;
  /** With `end`. */
  dismiss_at?: string | Date | null;
  /** With `start`: a channel for the activity to follow. */
  channel?: string | null;
};

export type Notification = {
  id: string;
  status: NotificationStatus;
  label: string | null;
  created_at: string;
  /** When the last recipient got an outcome. */
  finished_at: string | null;
  /** The share of the audience that has been read, in steps of 0.001. It is 0 while scheduled. It counts listed entries and topic members, so it only estimates the share of recipients. It is 1 once all are read, even while pushes wait. After expiry the rest is still read, and logged as `expired`. After a cancellation it stays below 1, and the unread recipients are in neither the counts nor the log. If the stored audience is unreadable it stays below 1, and one `failed` delivery with `Unreadable` stands for the rest. */
  coverage: number;
  rejected: RejectedToken[];
  counts: Counts;
  /** The first 100, when `wait` saw it finish. */
  deliveries?: Delivery[];
  /** What was sent; when read by its id with the scope `read`, and in a user's export. */
  request?: JSONObject;
  /** When it was meant to start. For a schedule's notification, the time of the firing. */
  scheduled_for: string | null;
  receipts: ReceiptCounts;
  purpose: string | null;
  /** Whether it is held by a pause of its own. Expiry keeps running. */
  paused: boolean;
  /** Whether it goes to topics, lists or everyone. */
  broadcast: boolean;
  /** The name of the API key or the person that sent it, or that made its schedule. */
  sent_by: string | null;
  /** From the `traceparent` header. */
  trace_id: string | null;
  /** Before translation and placeholders. With the scope `read`, when listed or read by its id, and in a user's export. It is null in a list if the request is over 32 KiB. For a raw payload, it comes from `apns.payload` or `fcm.message`. */
  title?: string | null;
  /** Present where `title` is. */
  body?: string | null;
  recalled_at: string | null;
  template: string | null;
  template_version: number | null;
  /** How many people turned its purpose off, or opted a device out, within 24 hours of getting it. An opt-out counts for the latest notification of that purpose that was accepted for the person, or for a device's opt-out, the latest of any purpose. A person counts once, a moment after the call. Imported opt-outs do not count, and a background push gets none. */
  opt_outs: number;
};

export type NotificationPage = {
  items: Notification[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

/** `null` counts as absent, and so does an empty string, also in a translation. An unknown field is refused. */
export type NotificationRequest = {
  to: Audience;
  title?: string | null;
  subtitle?: string | null;
  body?: string | null;
  /** `unread` is the user's count of unread items when the push leaves, and gives a guest's device no badge. A number does not change the count that `badge_increment` adds to. */
  badge?: number | null | BadgeCount;
  sound?: string | null | Sound;
  /** Apple's `aps` key of that name. */
  category?: string | null;
  /** Apple's `aps` key of that name. */
  thread_id?: string | null;
  /** Apple's `aps` key of that name. */
  mutable_content?: boolean | null;
  /** With nothing visible beside it, makes a silent push. */
  content_available?: boolean | null;
  /** A picture or other file. It is put at the app's `attachment_key`, and sets `mutable-content`. For browsers it must be absolute. On FCM, a push without a title or a body has it as `data.attachment_url`. */
  attachment_url?: string | null;
  /** A deep link; the payload's top-level key `link`. For browsers, a relative link is resolved against the front page of the first of `webpush.origins`, or without `origins` is left to the receiver. With no link, or a scheme other than http(s), a click opens that page. */
  link?: string | null;
  /** Copied beside `aps`. Numbers keep their digits and keys their order. A key that Martlet also writes is refused with 422. FCM gets a value that is not a string as its JSON text. FCM reserves the keys `from`, `message_type` and `collapse_key`, and those that start with `google.` or `gcm.notification.` (`ReservedDataKey`). */
  data?: JSONObject | null;
  /** Picks the suffix of the APNs topic, and the `kind` of token that gets the push. The default is `alert`, but `background` when only `content_available` and data are set, and `liveactivity` with `live_activity`. `nowplaying` and `accessory` need `apns.payload`. */
  push_type?: PushType | null;
  /** The default is `high`, or `normal` for a background push. Apple gets 10, 5 or 1, and always 5 for a background push. FCM gets HIGH for `high`, and otherwise NORMAL. On FCM a push without a title or a body defaults to `normal`, since FCM demotes an app whose urgent messages show nothing. Say `high` to wake an app in Doze. */
  priority?: Priority | null;
  /** Seconds for which each push is worth sending, from when it is due. Martlet then stops trying, and Apple stores the push until then. FCM and Web Push are told the time that remains, at most 28 days. Without it or `expires_at`, Martlet tries for 24 hours. 0 means now or never: Martlet gives up after 10 seconds. That is the default for `voip`, `pushtotalk` and broadcast channels. */
  ttl?: number | null;
  /** In place of `ttl`. */
  expires_at?: string | Date | null;
  /** At most 64 bytes. A waiting push that a later one with the same id overtakes is `cancelled`, with `Superseded`. Web Push also gets its digest as the header `Topic`, except at a service that refuses that header. */
  collapse_id?: string | null;
  apns?: APNsOptions | null;
  /** The caller's own reference, searchable. */
  label?: string | null;
  where?: Filter | null;
  /** The key of a string in the app. */
  title_key?: string | null;
  title_args?: readonly (string | number)[] | null;
  /** The key of a string in the app. */
  subtitle_key?: string | null;
  subtitle_args?: readonly (string | number)[] | null;
  /** The key of a string in the app. */
  body_key?: string | null;
  body_args?: readonly (string | number)[] | null;
  localized?: Translations | null;
  /** Apple's `aps` key of that name. */
  interruption_level?: InterruptionLevel | null;
  /** From 0 to 1, except for a Live Activity. */
  relevance_score?: number | null;
  /** Apple's `aps` key of that name. */
  filter_criteria?: string | null;
  /** Apple's `aps` key of that name. */
  target_content_id?: string | null;
  live_activity?: LiveActivity | null;
  /** A time that is over an hour past is refused with 422. */
  send_at?: string | Date | null;
  /** Seconds. */
  delay?: number | null;
  /** A time with no offset, such as `2027-01-05T09:00`, in each device's zone. The whole audience is queued when the earliest zone falls due. */
  local_time?: string | null;
  /** For `local_time`, where neither a device nor its person has one. By default the app's. A zone is a name of the tz database, old or new and in any case, or an offset such as `+05:30`, `-0800`, `GMT-3:30` or `UTC+9`. An offset has no daylight saving. If the name later leaves `tzdata`, the notification or schedule uses the offset that was stored with it. */
  time_zone?: string | null;
  /** At most this many pushes a second, retries included, give or take a tenth of a second's worth. A large audience is read about ten seconds ahead. After an outage, pushes that have missed their turn by more than `ttl` expire, and the rest go on at this rate. */
  rate?: number | null;
  /** Seals the content to each device's `public_key`. */
  encrypt?: boolean | null;
  /** Adds `martlet.id` to the payload, for receipts. It sets `mutable-content` on an Apple alert, and `mutable` for Safari. Safari tells no worker of a click, so a link to one of `webpush.origins` gains `martlet_opened` in its fragment or else its query, which martlet.js reports and removes. */
  track?: boolean | null;
  android?: AndroidOptions | null;
  /** One of the app's purposes. Preferences, quiet hours and caps apply only with it. */
  purpose?: string | null;
  /** Adds to each person's badge, and sends the result, which is never below 0. It counts once for a notification, and only if a push leaves. Not with `badge`. */
  badge_increment?: number | null;
  /** Fills placeholders, such as `{{ name | default: "text" }}`, from tags, in `title`, `subtitle`, `body`, `localized`, `link`, `attachment_url` and the strings of `data`. Without it, braces are plain text. A name has letters, digits, `_`, `-` and `.`. The filters are `default`, `plural`, `number`, `money`, `time` and `date`. Anything else in `{{ }}` or `{% %}` is refused with 422, as is a placeholder in a URL's scheme or host, or in a text of `plural`. Each text, and `data` as a whole, may have 100 placeholders and 16 KiB, variables included. A value is inserted as plain text, or percent-encoded in `link` and `attachment_url`. In a title, subtitle or body, a value that runs against its sentence's direction is put between U+2068 and U+2069. A message that is too large whatever the values is refused with 422. If it is too large only for one recipient, that delivery fails with `MessageTooLarge`. */
  personalize?: boolean | null;
  /** If the payload would be too large, shortens `body` and ends it with `…`. It keeps as much as fits for each provider and recipient, and never cuts inside a grapheme cluster. After a Web Push service's 413, the body is cut by a further quarter each time, and to at most 2,900 bytes, which Firefox on Android takes. */
  truncate?: boolean | null;
  web?: WebOptions | null;
  fcm?: FCMOptions | null;
  /** Cancels the unfinished notifications that have its `label`, in the commit that accepts it. Of several such requests at once, only the last is left. It is 422 without a `label`. Past 10,000 notifications it is 422 `too_many_to_replace`: cancel them by label first. */
  replace?: boolean | null;
  /** Keeps an item for each user who is named or has a device in the audience, but never for a device's later user. It needs a `title` or a `body`, and implies `track`. If it has either, the default is the purpose's. A user without a device is judged by their record. */
  inbox?: boolean | null;
  /** Seconds after which the webhook `user.unreached` tells of a user who has not opened it. It implies `track`, and needs an audience of `users` alone and a webhook that names the event. With `local_time`, the event for a user without a device comes at that user's hour. An event that waits for a retry is dropped if the notification is cancelled or read. */
  unopened_after?: number | null;
  /** The template to start from. Each field beside it replaces the template's whole field, in every language. So does another way to say the same thing: `body` replaces `body_key`, `expires_at` replaces `ttl`, and `badge` replaces `badge_increment`. It implies `personalize`. */
  template?: string | null;
  /** For placeholders, before tags of the same name, and over the template's own. It implies `personalize`. */
  variables?: Variables | null;
};

export type NotificationStatus = "scheduled" | "sending" | "done" | "cancelled";

/** All of the bounds must hold. */
export type NumberComparison = {
  gt?: number | null;
  gte?: number | null;
  lt?: number | null;
  lte?: number | null;
};

export type PatchedUser = {
  id: string;
};

/** The shape of payload that the app's library expects. A browser has only `standard`. With `martlet` on FCM, there is no `notification` or `apns` block, and an alert has no `collapse_key`. `data.martlet` is JSON text with those of these that apply: `title`, `subtitle`, `body`, `title_key`, `title_args`, `body_key`, `body_args`, `category`, `badge`, `sound`, `image` (from `attachment_url`), `tag` (`collapse_id`), `thread` (`thread_id`), `channel`, `android` (the other options), `silent` (for `passive`, and in silent quiet hours), `id` (`track`) and `sealed` (`encrypt`). With `expo`, the fields `data`, `link` and `martlet` make one object, which is `body` on APNs, and JSON text in `data.body` on FCM. On APNs, the attachment and the root `martlet`, which alone has sealed content, stay where a service extension finds them. On FCM, `notification` stays, and `data` also has Expo's `title`, `message`, `subtitle`, `tag`, `categoryId`, `channelId` and `badge`. A tracked alert without a `collapse_id` has its id as its tag there. */
export type PayloadFormat = "standard" | "martlet" | "expo";

/** All of the bounds must hold. */
export type Percentile = {
  gt?: number | null;
  gte?: number | null;
  lt?: number | null;
  lte?: number | null;
  /** Each seed orders people anew. Two sends with one seed, and ranges that do not overlap, reach different people. */
  seed?: string | null;
};

/** Apple's words for true, false and null. Answers never use them. */
export type PermissionSetting = "enabled" | "disabled" | "not_supported";

/** What the user has allowed. An alert that is sent while these deny it says so in its delivery's `hint`. */
export type Permissions = {
  authorization?: Authorization | null;
  alert?: boolean | null | PermissionSetting;
  sound?: boolean | null | PermissionSetting;
  badge?: boolean | null | PermissionSetting;
  /** The Android channels that she has turned off. */
  blocked_channels?: string[] | null;
};

/** By purpose. `null` goes back to the purpose's default. An unknown purpose is 422, and so is turning off a required one. */
export type PreferenceChanges = Record<string, boolean | null>;

export type Preview = {
  apns?: ProviderRequest;
  fcm?: ProviderRequest | Refusal;
  webpush?: ProviderRequest | Refusal;
};

/** The device that `as_user` chose. */
export type PreviewSubject = {
  device_id: string;
  /** Why it would be skipped or held. Caps are not looked at. */
  reason: string | null;
};

export type Priority = "high" | "normal" | "low";

/** RFC 9457. */
export type Problem = {
  status: number;
  title: string;
  /** Stable; for programs. Among them are `key_expired` (401), `too_many_to_replace` (422) and `rate_limited` (429, past an API key's or a client's rate). */
  code: string;
  detail: string;
  /** A JSON Pointer to the field at fault. */
  pointer?: string;
};

export type Provider = "apns" | "fcm" | "webpush";

export type ProviderHealth = {
  provider: Provider;
  environment: Environment | null;
  /** `paused` means that the provider refuses the credential, or that a quota is used up. */
  state: "ok" | "unreachable" | "paused";
  reason: string | null;
  hint: string | null;
  /** The provider's own explanation, at most 512 bytes. */
  detail?: string | null;
};

export type ProviderRequest = {
  headers: Record<string, string>;
  payload: JSONObject;
};

export type Purpose = {
  name: string;
  /** Whether people cannot opt out of it. */
  required: boolean;
  /** Whether its notifications go to the inbox, unless they say otherwise. */
  inbox: boolean;
};

export type PushType =
  | "alert"
  | "background"
  | "voip"
  | "pushtotalk"
  | "location"
  | "complication"
  | "fileprovider"
  | "widgets"
  | "controls"
  | "nowplaying"
  | "accessory"
  | "liveactivity";

/** It may cross midnight. Equal ends mean none. A time may end in `:00` seconds. A patch may leave out an end that is set. */
export type QuietHours = {
  /** Such as `22:00`. */
  from?: string;
  to?: string;
};

export type ReasonCount = {
  provider: string | null;
  status: string;
  reason: string;
  count: number;
  hint: string | null;
};

/** It takes `installation` or `device_id`. It counts only if that notification left for that device, under its present user. */
export type Receipt = {
  installation?: string;
  notification_id: string;
  event: "received" | "opened";
  /** When it happened; by default now. A time before the push left or after now is moved to that bound. */
  at?: string | Date | null;
  /** In place of `installation`, with an API key. */
  device_id?: string;
};

export type ReceiptCounts = {
  received: number;
  opened: number;
};

export type Refusal = {
  error: Problem;
};

/** It needs a `token`, or for a browser a `subscription`. A field left out keeps its value. */
export type Registration = {
  /** Each token is one device. An APNs token is an even number of hex digits, from 32 to 1,024, and is stored in lower case. Capitals, spaces, `<brackets>`, quotes and base64 are read too. Anything else is refused, with an error that says what it looks like. An FCM token is kept as it is, and may have 2,048 characters. */
  token?: string;
  /** The default is `apns`. It says how to read the token, so send it every time. */
  provider?: Provider | null;
  /** The default is `app`. */
  kind?: TokenKind | null;
  /** Which of Apple's environments to try first. If Apple does not know the token there, Martlet tries the other. */
  environment?: Environment | null;
  /** Not with a client key. */
  user?: string | number | null;
  /** An HS256 JWT with `sub` and `exp`, signed with the app's `user_token_secret`. */
  user_token?: string | null;
  /** A random secret that the app makes once and keeps. Required with a client key. It is stored hashed. */
  installation?: string | null;
  /** Replaces the device's topics. A client replaces only those that it may set, and its topics and tags may take 16 KiB on one device. */
  topics?: readonly string[] | null;
  /** Replaces the device's tags. A client replaces only those that it may set. */
  tags?: TagValues | null;
  /** As iOS, Android, a browser or a C library spells it: `fr-CA`, `zh_TW_#Hant`, `sr_RS@latin` or `de_DE.UTF-8`. One that is not a language tag, such as `English`, gets the plain fields, and its delivery's `hint` says so. */
  locale?: string | null;
  /** An unknown zone is refused with 422. From a client key it is accepted, since a phone may know newer zones than the server. When another zone has to be used, the delivery's `hint` says so. */
  time_zone?: string | null;
  app_version?: string | null;
  /** The default is `standard`. */
  format?: PayloadFormat | null;
  /** With the kind `liveactivity`: your name for the activity. */
  activity?: string | null;
  /** P-256, X9.63, base64. */
  public_key?: string | null;
  settings?: Permissions | null;
  /** That device takes the new token, and keeps its id and waiting pushes. */
  previous_token?: string | null;
  /** The device gets nothing until this is set to false. */
  opted_out?: boolean | null;
  /** The secret that `installation` replaces. The token and the device's own choices pass to the new one, and the old one is signed out. */
  previous_installation?: string | null;
  subscription?: Subscription | null;
  /** Whether the subscription is a browser's, which never gets a push that shows nothing. With a client key, the default is whether the request has an `Origin`. Otherwise it is whether the endpoint is at a browser vendor's service. */
  user_visible_only?: boolean | null;
};

export type RejectedRow = {
  /** The line in the file. */
  row: number;
  detail: string;
};

export type RejectedToken = {
  index: number;
  detail: string;
};

export type Restoration = {
  reason?: string | null;
  since?: string | Date | null;
};

export type RestorationResult = {
  restored: number;
};

export type Schedule = {
  id: string;
  cron: string | null;
  every: number | null;
  time_zone: string | null;
  notification: JSONObject;
  created_at: string;
  next_at: string | null;
  last_notification_id: string | null;
  /** The name of the API key that made it. */
  sent_by: string | null;
};

export type SchedulePage = {
  items: Schedule[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

/** It takes `cron` or `every`. */
export type ScheduleRequest = {
  /** Minute, hour, day, month and weekday. */
  cron?: string | null;
  /** Seconds. */
  every?: number | null;
  /** Of `cron`. By default UTC. */
  time_zone?: string | null;
  notification: NotificationRequest;
};

export type Scope = "send" | "devices" | "read" | "templates" | "lists" | "metrics" | "admin";

export type SetAside = {
  device_id: string | null;
  topics: string[];
  tags: Record<string, string>;
};

export type Sound = {
  name?: string | null;
  critical?: boolean | null;
  volume?: number | null;
};

export type Stats = {
  since: string;
  until: string;
  /** Seconds. */
  step: number;
  totals: StatsTotals;
  /** The commonest first. */
  reasons: ReasonCount[];
  /** One for each step, oldest first. */
  items: StatsStep[];
};

export type StatsStep = {
  time: string;
  accepted: number;
  failed: number;
  expired: number;
  cancelled: number;
  skipped: number;
  reasons: Record<string, number>;
  received: number;
  opened: number;
  opt_outs: number;
};

export type StatsTotals = {
  accepted: number;
  failed: number;
  expired: number;
  cancelled: number;
  skipped: number;
  received: number;
  opened: number;
  opt_outs: number;
};

/** What `PushSubscription.toJSON()` gives. */
export type Subscription = {
  endpoint: string;
  keys: SubscriptionKeys;
};

export type SubscriptionKeys = {
  /** An uncompressed P-256 point, in base64url. */
  p256dh: string;
  /** 16 bytes, in base64url. */
  auth: string;
};

/** Each name with a value, a list of which any will do, a comparison, or `{"exists": true}`. The value `""` matches an absent tag, and `null` is refused with 422. A comparison matches only a tag that is a decimal number. A person's tags count too. */
export type TagFilter = Record<
  string,
  string | number | boolean | readonly (string | number | boolean)[] | TagPresence | NumberComparison
>;

export type TagPresence = {
  exists: boolean;
};

/** Values are stored as text. An empty tag is an absent one, so `""` clears it. */
export type TagValues = Record<string, string | number | boolean | null>;

export type Template = {
  name: string;
  version: number;
  updated_at: string;
  updated_by: string | null;
  notification: TemplateFields;
};

/** Up to 64 KiB of a `NotificationRequest`'s fields, except `to`, `where`, `template`, `label`, `replace`, `send_at`, `delay`, `local_time` and `expires_at`. Its `variables` are defaults. */
export type TemplateFields = Record<string, any>;

export type TemplatePage = {
  items: Template[];
  next_cursor: string | null;
};

/** Which of an app's tokens it is. */
export type TokenKind =
  | "app"
  | "voip"
  | "pushtotalk"
  | "location"
  | "complication"
  | "fileprovider"
  | "widgets"
  | "controls"
  | "nowplaying"
  | "accessory"
  | "liveactivity_start"
  | "liveactivity";

export type Translation = {
  title?: string | null;
  subtitle?: string | null;
  body?: string | null;
};

/** By language tag. A device gets the one with its own tag, or else the closest of its language, or else the plain fields. Old and new codes match: `iw` and `he`, `tl` and `fil`, and `no`, `nb` and `nn`. So do related scripts and regions. */
export type Translations = Record<string, Translation | null>;

export type Unread = {
  unread: number;
};

export type User = {
  id: string;
  tags: Record<string, string>;
  time_zone: string | null;
  locale: string | null;
  /** Only what was chosen. */
  preferences: Record<string, boolean>;
  quiet_hours: QuietHours | null;
  badge: number;
  /** The newest 100. The list of users leaves them out. */
  devices?: Device[];
};

export type UserBatchEntry = {
  id: string | number;
  tags?: TagValues | null;
  time_zone?: string | null;
  locale?: string | null;
  preferences?: PreferenceChanges | null;
  quiet_hours?: QuietHours | null;
  badge?: number | null;
};

export type UserBatchRequest = {
  users: readonly UserBatchEntry[];
};

export type UserBatchResult = {
  items: (PatchedUser | Refusal)[];
};

export type UserExport = {
  user: User;
  /** The tokens that the user has had, as far as `retention` reaches. */
  former_tokens: FormerToken[];
  /** The user's topics and tags on tokens that another installation has taken over. */
  set_aside: SetAside[];
  /** The notifications that the user's caps still count. */
  counted_for_caps: CountedPush[];
  /** The audit log's entries about the user, without who acted. */
  audited: AuditedAction[];
  devices: Device[];
  deliveries: Delivery[];
  /** Those that named the user in `to` or `where`, or named a device or token while it was the user's. Each has its `request`, without other people's ids or tokens. One that only excludes the user has no text. */
  notifications: Notification[];
  /** Those that name the user, likewise. */
  schedules: Schedule[];
  inbox: InboxItem[];
  /** The names of the lists that have the user. */
  lists: string[];
};

export type UserList = {
  name: string;
  /** Distinct users. */
  count: number;
  updated_at: string;
};

export type UserPage = {
  items: User[];
  /** Pass it as `cursor`. A page may be short or empty while this is not null. */
  next_cursor: string | null;
};

/** A JSON merge patch: `null` clears a field. */
export type UserPatch = {
  /** They win over a device's tags of the same name, because a client can set those. */
  tags?: TagValues | null;
  /** For the user's devices that have none of their own. */
  time_zone?: string | null;
  /** For the user's devices that have none of their own. */
  locale?: string | null;
  preferences?: PreferenceChanges | null;
  quiet_hours?: QuietHours | null;
  /** The count that `badge_increment` adds to. */
  badge?: number | null;
};

/** Up to 100 strings and numbers. For a filter, a number has a point and no grouping, and is below 10^30. A variable that does not suit its filter, or is empty and has no `default`, is refused with 422. Such a tag counts as absent. In `data` and links, filters use the app's `locale`. */
export type Variables = Record<string, string | number | null>;

/** By dotted numbers, so `5.10` is after `5.2`. Reading stops at any other character, and missing parts are 0. A version that does not start with a digit never matches. All of the bounds must hold. */
export type VersionComparison = {
  gt?: string | null;
  gte?: string | null;
  lt?: string | null;
  lte?: string | null;
};

export type WebAction = {
  action: string;
  title: string;
  link?: string | null;
  icon?: string | null;
};

/** The Notification API's options, for browsers. A relative URL is resolved against the front page of the first of `webpush.origins`. Without `origins`, a relative picture is refused. */
export type WebOptions = {
  icon?: string | null;
  image?: string | null;
  /** An image's URL. */
  badge?: string | null;
  tag?: string | null;
  lang?: string | null;
  dir?: string | null;
  silent?: boolean | null;
  renotify?: boolean | null;
  require_interaction?: boolean | null;
  vibrate?: readonly number[] | null;
  timestamp?: string | Date | null;
  actions?: readonly WebAction[] | null;
  /** Sends just `data`, as its JSON, to UnifiedPush apps. Browsers get the visible form, or are left out. */
  data_only?: boolean | null;
};

export type WebPushKey = {
  /** For `applicationServerKey`, in base64url. */
  public_key: string;
};

/** The parameters of each route's query. */
export interface Queries {
  send: {
    /** Seconds to hold the answer until the notification is done. The answer is then 200, with the first 100 `deliveries`. If time runs out it is 202, and `deliveries?status=queued` tells why. It is 202 at once if the app already has its share of waiting requests. Keep the connection open in both directions until the answer. */
    wait?: number;
    /** Stores and sends nothing. The answer has the headers and payloads, how many deliveries there would be, and how many of them would be skipped, opt-outs included. */
    dry_run?: boolean;
    /** With `dry_run`: previews for a device with this locale. */
    locale?: string;
    /** With `dry_run`: previews what this user's newest active device would get, through every provider that the message suits. It needs the scope `read` or `devices` too. */
    as_user?: string;
    /** With `dry_run`: the format to preview. By default `standard`, or with `as_user` that of her device. */
    format?: PayloadFormat;
  };
  listNotifications: {
    status?: NotificationStatus;
    label?: string;
    /** Compared with the time of acceptance, as `until` is. */
    since?: string | Date;
    /** Not included. */
    until?: string | Date;
    limit?: number;
    cursor?: string;
    purpose?: string;
    /** The name of an API key or a person. It has no index, so a rare sender's pages may be short or empty. */
    sent_by?: string;
    template?: string;
    /** 32 hex digits: the second field of a `traceparent` header. */
    trace_id?: string;
    /** Whether it goes to topics, lists or everyone. */
    broadcast?: boolean;
    /** One of `to.users`. Only with `status=scheduled`. */
    user?: string;
  };
  listDeliveries: {
    notification?: string;
    device?: string;
    token?: string;
    user?: string;
    /** `queued` lists those waiting in place of the log. */
    status?: DeliveryStatus;
    reason?: string;
    /** Compared with `finished_at`, as `until` is, or for a queued delivery with the time when its notification was accepted. If the system's clock has jumped by over two seconds, the search may miss rows written around the jump. */
    since?: string | Date;
    /** Not included. */
    until?: string | Date;
    limit?: number;
    cursor?: string;
    purpose?: string;
  };
  listDevices: {
    user?: string;
    token?: string;
    topic?: string;
    /** `name:value`. May be repeated. */
    tag?: string | readonly string[];
    status?: DeviceStatus;
    reason?: string;
    retired_since?: string | Date;
    limit?: number;
    cursor?: string;
  };
  listSchedules: {
    limit?: number;
    cursor?: string;
  };
  listChannels: {
    limit?: number;
    cursor?: string;
  };
  getStats: {
    /** By default a day before `until`. */
    since?: string | Date;
    until?: string | Date;
    /** Whole minutes, as seconds or as `5m`, `1h` or `1d`. Days are those of UTC. */
    step?: string;
    purpose?: string;
  };
  importDevices: {
    /** Update the devices whose tokens are known. */
    overwrite?: boolean;
    /** Store a row's tags on its user's record, where they outlast a sign-out. A tag that the user already has keeps its value, even with `overwrite`, since it may be newer. To change it, import a file of users. */
    user_tags?: boolean;
    dry_run?: boolean;
    /** Columns to keep as tags, between commas. */
    tag_columns?: string;
  };
  listUsers: {
    limit?: number;
    cursor?: string;
  };
  importUsers: {
    /** Patch the records that exist. */
    overwrite?: boolean;
    dry_run?: boolean;
    /** Columns to keep as tags, between commas. */
    tag_columns?: string;
  };
  listInbox: {
    /** Only the unread items. */
    unread?: boolean;
    limit?: number;
    cursor?: string;
  };
  listTemplates: {
    limit?: number;
    cursor?: string;
  };
  listLists: {
    limit?: number;
    cursor?: string;
  };
  listAuditEntries: {
    app?: string;
    /** The name of an API key or a person. */
    key?: string;
    action?: AuditAction;
    since?: string | Date;
    /** Not included. */
    until?: string | Date;
    limit?: number;
    cursor?: string;
  };
}
