# docker compose -f config/compose.yaml up, with MARTLET_API_KEY set and the .p8 file beside this one.
services:
  martlet:
    build: ..
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    secrets: [apns_key]
    environment:
      MARTLET_API_KEY: ${MARTLET_API_KEY:?martlet key makes one}
      MARTLET_APP: shop
      APNS_BUNDLE_ID: com.example.shop
      APNS_TEAM_ID: DEF123GHIJ
      APNS_KEY_ID: ABC123DEFG
      APNS_KEY_FILE: /run/secrets/apns_key
secrets:
  apns_key: {file: AuthKey_ABC123DEFG.p8}  # User 10001 must be able to read it.
volumes:
  data:
