-- A store of version 1, from pg_dump. It is never edited.
CREATE SCHEMA bulkhead_sample;
CREATE TABLE bulkhead_sample.documents (
    space text NOT NULL,
    name text NOT NULL,
    stamp text NOT NULL,
    model text NOT NULL
);
CREATE TABLE bulkhead_sample.memories (
    id bigint NOT NULL,
    owner text NOT NULL,
    project text NOT NULL,
    body text NOT NULL,
    made bigint NOT NULL
);
ALTER TABLE bulkhead_sample.memories ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME bulkhead_sample.memories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE bulkhead_sample.passages (
    id bigint NOT NULL,
    space text NOT NULL,
    name text NOT NULL,
    first bigint NOT NULL,
    last bigint NOT NULL,
    vector bytea,
    terms tsvector NOT NULL
);
ALTER TABLE bulkhead_sample.passages ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME bulkhead_sample.passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE bulkhead_sample.versions (
    part text NOT NULL,
    version integer NOT NULL
);
INSERT INTO bulkhead_sample.documents VALUES ('x', 'a.go', '1', '');
INSERT INTO bulkhead_sample.documents VALUES ('x', 'b.md', '1', 'm');
INSERT INTO bulkhead_sample.documents VALUES ('x', 'session/0', '1', '');
INSERT INTO bulkhead_sample.memories OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'one', 'Tabs, not spaces. 数据', 1798712306);
INSERT INTO bulkhead_sample.memories OVERRIDING SYSTEM VALUE VALUES (2, 'ann', '', 'Call me Ann.', 1798712306);
INSERT INTO bulkhead_sample.passages OVERRIDING SYSTEM VALUE VALUES (1, 'x', 'a.go', 1, 1, NULL, '''fil'':2 ''pars'':1 ''parsefil'':3');
INSERT INTO bulkhead_sample.passages OVERRIDING SYSTEM VALUE VALUES (2, 'x', 'a.go', 2, 2, NULL, '''库'':4 ''库连'':7 ''据'':2 ''据库'':5 ''接'':8 ''接池'':11 ''数'':1 ''数据'':3 ''池'':10 ''连'':6 ''连接'':9');
INSERT INTO bulkhead_sample.passages OVERRIDING SYSTEM VALUE VALUES (3, 'x', 'b.md', 1, 1, '\x7f00', '''b'':1 ''md'':2');
INSERT INTO bulkhead_sample.passages OVERRIDING SYSTEM VALUE VALUES (4, 'x', 'session/0', 1, 1, NULL, '''0ddf'':1 ''2b68'':2 ''3c4e'':3 ''7270'':4 ''a91d'':5 ''b603'':6 ''ed48'':7 ''f89e'':8');
INSERT INTO bulkhead_sample.versions VALUES ('memory', 1);
INSERT INTO bulkhead_sample.versions VALUES ('index', 1);
SELECT pg_catalog.setval('bulkhead_sample.memories_id_seq', 2, true);
SELECT pg_catalog.setval('bulkhead_sample.passages_id_seq', 4, true);
ALTER TABLE ONLY bulkhead_sample.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (space, name);
ALTER TABLE ONLY bulkhead_sample.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY bulkhead_sample.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY bulkhead_sample.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (part);
CREATE INDEX memories_by_scope ON bulkhead_sample.memories USING btree (owner, project);
CREATE INDEX passages_by_name ON bulkhead_sample.passages USING btree (space, name);
CREATE INDEX passages_by_terms ON bulkhead_sample.passages USING gin (terms);
