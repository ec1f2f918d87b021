-- The table that nightly_refresh.json reads. Run this in the database of the connection "hr".
CREATE SCHEMA hr;
CREATE TABLE hr.units (
    unit_id integer PRIMARY KEY,
    part_of integer,
    name text NOT NULL,
    closed_on date,
    company text NOT NULL DEFAULT 'UK'
);
INSERT INTO hr.units VALUES
    (1, NULL, 'Head office', NULL),
    (2, 1, 'Sales', NULL),
    (3, 1, 'Operations', NULL),
    (4, 2, 'Export', NULL),
    (5, 2, 'Mail order', '2021-06-30'),
    (6, 3, 'Warehouse', NULL),
    (7, 3, 'Transport', NULL),
    (8, 2, 'Retail', NULL),
    (9, 1, 'Finance', NULL),
    (10, 9, 'Payroll', NULL),
    (11, 9, 'Purchasing', NULL);
