-- Rewrites each manifest in layout 2, which has a version and states the role of every column. Layout 1 had
-- neither: it told a column by its name or position, and described it as [name, type, source, is_code, value].
--
-- A hierarchy whose port "nodes" is no output also loses the input's columns, and a label that was guessed.

-- Statements that the daemon runs after the migrations, each in a transaction of its own. One transaction cannot
-- alter a table of each stored job, since PostgreSQL has room for only some thousands of locks.
CREATE TABLE espalier.chores (statement text PRIMARY KEY);

CREATE FUNCTION espalier.layout_1_role(holds text, place bigint, name text, first_input integer)
RETURNS text LANGUAGE sql AS $$
    SELECT CASE
        WHEN holds = 'links' OR holds = 'nodes' AND place >= first_input THEN 'input'
        WHEN holds = 'nodes' AND name IN ('node_id', 'parent_id', 'root_id', 'label', 'is_leaf', 'child_count')
            THEN name
        WHEN holds = 'nodes' AND name ~ '^(label_path|level_[0-9]+)$' THEN 'labels'
        WHEN holds = 'nodes' THEN 'structure'
        WHEN holds = 'closure' THEN name
        WHEN holds = 'problems' AND place = 0 THEN 'problem_kind'
        WHEN holds = 'cycles' THEN 'cycle_entry'
        ELSE 'data'
    END
$$;

-- Gives one table's entry in layout 2, without the columns whose roles are hidden, and has those dropped.
-- Where "labels" are hidden, the id stands in for the label.
CREATE FUNCTION espalier.layout_2_table(old json, holds text, first_input integer = 0, hidden text[] = '{}')
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    columns json;
    drops text;
BEGIN
    SELECT coalesce(json_agg(json_build_object(
               'name', entry -> 0, 'type', entry -> 1, 'role', role,
               'source', CASE WHEN role = 'label' AND 'labels' = ANY (hidden) THEN 'c0' ELSE entry ->> 2 END,
               'is_code', entry -> 3, 'ambiguous_value', entry -> 4, 'stray_value', NULL) ORDER BY number), '[]')
    INTO columns
    FROM json_array_elements(old -> 'columns') WITH ORDINALITY AS listed(entry, number),
         espalier.layout_1_role(holds, number - 1, entry ->> 0, first_input) AS role
    WHERE role <> ALL (hidden);

    -- A source starts with the name of the stored column that it reads, which several may share.
    SELECT string_agg(format('DROP COLUMN %I', name), ', ') INTO drops
    FROM (SELECT substring(entry ->> 2 FROM '^[cp][0-9]+') FROM json_array_elements(old -> 'columns') AS entry
          EXCEPT
          SELECT substring(entry ->> 'source' FROM '^[cp][0-9]+') FROM json_array_elements(columns) AS entry
         ) AS unread(name)
    WHERE name IS NOT NULL;
    IF drops IS NOT NULL THEN
        INSERT INTO espalier.chores VALUES (format('ALTER TABLE IF EXISTS %s %s', old ->> 'name', drops));
    END IF;

    RETURN json_build_object('name', old -> 'name', 'columns', columns, 'rows', old -> 'rows',
                             'batch_bytes', old -> 'batch_bytes');
END $$;

CREATE FUNCTION espalier.layout_2_tree(old json, has_nodes_output boolean, spec json, warnings json)
RETURNS json LANGUAGE sql AS $$
    SELECT json_build_object(
        'step', old -> 'step',
        'nodes', espalier.layout_2_table(old -> 'nodes', 'nodes', (old ->> 'first_carried_column')::integer, hidden),
        'links', espalier.layout_2_table(old -> 'links', 'links', 0, hidden),
        'has_chains', old -> 'has_chains', 'include_self', old -> 'include_self',
        'keeps_loops', old -> 'keeps_loops',
        'is_edge_list', EXISTS (SELECT FROM json_array_elements(spec -> 'steps') AS step
                                WHERE step ->> 'name' = old ->> 'step' AND step ->> 'child' IS NOT NULL),
        'tops', old -> 'tops', 'max_depth', old -> 'max_depth', 'longest_id', old -> 'longest_id')
    FROM (SELECT CASE
        WHEN has_nodes_output THEN '{}'
        -- The spec has every guess filled in, so only the warning tells a guessed label from a stated one.
        WHEN EXISTS (SELECT FROM json_array_elements(warnings) AS warning
                     WHERE warning ->> 'code' = 'guessed' AND warning ->> 'step' = old ->> 'step'
                       AND warning ->> 'detail' ~ '(^guessed|",) label "') THEN '{input, labels}'
        ELSE '{input}'
    END::text[]) AS chosen(hidden)
$$;

-- "counts" is passed on as json, since the order of its keys is that of the stored findings.
UPDATE espalier.results SET manifest = json_build_object(
    'layout', 2,
    'outputs', (
        SELECT coalesce(json_agg(json_build_object(
                   'name', output -> 'name', 'kind', kind, 'tree', output -> 'tree',
                   'table', espalier.layout_2_table(output -> 'table', kind,
                       (manifest -> 'trees' -> (output ->> 'tree')::integer ->> 'first_carried_column')::integer))
                   ORDER BY number), '[]')
        FROM json_array_elements(manifest -> 'outputs') WITH ORDINALITY AS listed(output, number),
             LATERAL (SELECT (ARRAY['rows', 'nodes', 'closure'])[(output ->> 'kind')::integer + 1]) AS named(kind)),
    'trees', (
        SELECT coalesce(json_agg(espalier.layout_2_tree(tree,
                   EXISTS (SELECT FROM json_array_elements(manifest -> 'outputs') AS output
                           WHERE output ->> 'kind' = '1' AND (output ->> 'tree')::integer = number - 1),
                   jobs.spec, jobs.warnings) ORDER BY number), '[]')
        FROM json_array_elements(manifest -> 'trees') WITH ORDINALITY AS listed(tree, number)),
    'problems', espalier.layout_2_table(manifest -> 'problems', 'problems'),
    'cycles', espalier.layout_2_table(manifest -> 'cycles', 'cycles'),
    'counts', manifest -> 'counts')
FROM espalier.jobs WHERE jobs.id = results.job_id;

DROP FUNCTION espalier.layout_2_tree, espalier.layout_2_table, espalier.layout_1_role;

-- A daemon of the old layout that is still running must not add results that nothing can read.
ALTER TABLE espalier.results ADD CONSTRAINT results_have_a_layout CHECK (manifest ->> 'layout' IS NOT NULL);
