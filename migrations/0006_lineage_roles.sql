-- A job's lineage states the role of each step, which its reader had told from the step's kind. Steps of the
-- other kinds filter, which is what a missing role means. Inside a JSON string a quote is escaped, so the
-- pattern can match only the key "kind".
UPDATE espalier.jobs SET lineage =
    regexp_replace(regexp_replace(regexp_replace(lineage::text,
        ',"kind":"(join|expand|diff)",', '\&"role":"JOIN",', 'g'),
        ',"kind":"(summarize|distinct|rollup|nest)",', '\&"role":"GROUP_BY",', 'g'),
        ',"kind":"sort",', '\&"role":"SORT",', 'g')::json
WHERE lineage IS NOT NULL;
