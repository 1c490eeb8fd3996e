-- The provider's own explanation of reason, and the id under which Apple's console finds a sandbox push.
ALTER TABLE queue ADD COLUMN detail TEXT;
ALTER TABLE deliveries ADD COLUMN detail TEXT;
ALTER TABLE deliveries ADD COLUMN apns_unique_id TEXT;
