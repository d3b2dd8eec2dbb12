-- Version 1 of runs and of shared sessions, to be added to postgres-1.sql.
CREATE TABLE runs (job text NOT NULL, serial bigint NOT NULL, id text NOT NULL, server text NOT NULL, due bigint NOT NULL, started bigint NOT NULL, ended bigint NOT NULL,
	session text NOT NULL, outcome text NOT NULL, reason text NOT NULL, cost double precision NOT NULL, lease bigint NOT NULL, settled bigint NOT NULL, PRIMARY KEY (job, serial));
INSERT INTO runs VALUES ('job', 1, 'A', 'alpha', 1767225600, 1767225601, 1767225700, '20260101-000001-aaaaaa', 'done', '', 0.25, 0, 1767225700);
INSERT INTO versions VALUES ('runs', 1);

CREATE TABLE shared_sessions (machine text NOT NULL, id text NOT NULL, server text NOT NULL, name text NOT NULL, workspace text NOT NULL, model text NOT NULL,
	prompt text NOT NULL, started bigint NOT NULL, updated bigint NOT NULL, bytes bigint NOT NULL, PRIMARY KEY (machine, id));
CREATE TABLE shared_texts (machine text NOT NULL, id text NOT NULL, place bigint NOT NULL, said bigint NOT NULL, author text NOT NULL, body text NOT NULL,
	folded text NOT NULL, PRIMARY KEY (machine, id, place), FOREIGN KEY (machine, id) REFERENCES shared_sessions ON DELETE CASCADE);
INSERT INTO shared_sessions VALUES ('m1', '20260101-000001-aaaaaa', 'alpha', 'nightly', '/work', 'model', 'Find the walrus', 1767225601, 1767225700, 900);
INSERT INTO shared_texts VALUES ('m1', '20260101-000001-aaaaaa', 300, 1767225602, 'user', 'Find the walrus', 'FIND THE WALRUS');
INSERT INTO versions VALUES ('shared', 1);
