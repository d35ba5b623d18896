-- A table that was there before Driftless, and is stricter than the shop's customers.
CREATE TABLE IF NOT EXISTS crm_contacts (
  id integer PRIMARY KEY,
  full_name varchar(40) NOT NULL,
  email varchar(190) NOT NULL UNIQUE,
  phone varchar(24) NOT NULL,
  city text NOT NULL,
  postal_code integer NOT NULL,
  loyalty_points smallint NOT NULL
);
