-- Damage for the audit to find. The copy before it replaces these tables, so each start plants the same.
UPDATE products SET title = title || ' ' WHERE id = 42;
UPDATE customers SET email = upper(email) WHERE id = 1001;
-- What a script that forgot the time zone would do.
UPDATE reviews SET written_at = written_at + interval '8 hours' WHERE id BETWEEN 7001 AND 7012;
-- One row lost and one gained, so that the counts still agree.
UPDATE products SET id = 600, sku = 'TEA-00600' WHERE id = 599;
