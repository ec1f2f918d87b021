-- Run this after who_may_see_what.json, which makes the table may_see.
CREATE TABLE reviews (employee text, rating integer);
INSERT INTO reviews VALUES ('E003', 4), ('E007', 5), ('E009', 3), ('E011', 4);

ALTER TABLE reviews ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_people ON reviews FOR SELECT
    USING (employee IN (SELECT employee FROM may_see WHERE login = current_user));

CREATE ROLE juno;
GRANT SELECT ON reviews, may_see TO juno;
