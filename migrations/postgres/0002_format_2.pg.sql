-- See ../0002_format_2.sql.
ALTER TABLE queue ADD COLUMN detail TEXT;
ALTER TABLE deliveries ADD COLUMN detail TEXT;
ALTER TABLE deliveries ADD COLUMN apns_unique_id TEXT;
