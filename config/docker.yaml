# The image's configuration: one app, wholly from environment variables. An empty value counts as absent.
# For more than this, mount a file of your own over /etc/martlet/martlet.yaml.

listen: :8080
database: ${MARTLET_DATABASE:-/data/martlet.db}
retention: ${MARTLET_RETENTION}
trusted_proxies: ${MARTLET_TRUSTED_PROXIES}
log:
  level: ${MARTLET_LOG_LEVEL:-info}
  format: ${MARTLET_LOG_FORMAT:-json}

api_keys:
  default:
    key: ${MARTLET_API_KEY}
    scopes: ${MARTLET_API_SCOPES:-admin}

apps:
  ${MARTLET_APP:-default}:
    client_key: ${MARTLET_CLIENT_KEY:-}
    user_token_secret: ${MARTLET_USER_TOKEN_SECRET:-}
    client_topics: ${MARTLET_CLIENT_TOPICS}
    client_tags: ${MARTLET_CLIENT_TAGS}
    apns:
      bundle_id: ${APNS_BUNDLE_ID}
      team_id: ${APNS_TEAM_ID}
      key_id: ${APNS_KEY_ID}
      key: ${APNS_KEY:-}
      key_file: ${APNS_KEY_FILE}
      environments: ${APNS_ENVIRONMENTS}
      # These three, and the last two of fcm, point a test's gateway at `martlet simulate`.
      ca_file: ${APNS_CA_FILE}
      production:
        url: ${APNS_PRODUCTION_URL}
      sandbox:
        url: ${APNS_SANDBOX_URL}
    fcm:
      service_account: ${FCM_SERVICE_ACCOUNT:-}
      service_account_file: ${FCM_SERVICE_ACCOUNT_FILE}
      url: ${FCM_URL}
      ca_file: ${FCM_CA_FILE}
    webpush:
      subject: ${WEBPUSH_SUBJECT}
      key: ${WEBPUSH_KEY:-}
      key_file: ${WEBPUSH_KEY_FILE}
      origins: ${WEBPUSH_ORIGINS}
      hosts: ${WEBPUSH_HOSTS}
