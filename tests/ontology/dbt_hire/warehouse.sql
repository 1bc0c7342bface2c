CREATE TABLE members (id integer, email text, city text, joined date);
CREATE TABLE bikes (depot text, number integer, kind text);
CREATE TABLE rides (id integer, member_id integer, depot text, bike integer, status text, fare numeric(8, 2),
                    minutes integer, electric boolean, ridden_on date);
CREATE TABLE repairs (id integer, member_id integer, cost integer, done_on date, state text);
CREATE TABLE depots (code text, town text);
INSERT INTO members VALUES (1, 'a@example.com', 'Leeds', '2024-01-01'), (2, 'b@example.com', 'York', '2024-01-02'),
    (3, 'c@example.com', NULL, '2024-01-03');
INSERT INTO depots VALUES ('N', 'Leeds'), ('S', 'York');
INSERT INTO bikes VALUES ('N', 1, 'road'), ('N', 2, 'cargo'), ('S', 1, 'cargo');
INSERT INTO rides VALUES
    (1, 1, 'N', 1, 'done', 4.00, 10, true, '2024-01-05'), (2, 1, 'N', 2, 'done', 6.00, 30, false, '2024-02-05'),
    (3, 2, 'S', 1, 'void', 8.00, 5, true, '2024-02-06'), (4, 3, 'S', 1, NULL, 16.00, NULL, NULL, '2025-01-07'),
    (5, NULL, 'N', 1, 'done', 32.00, 45, false, '2025-02-08');
INSERT INTO repairs VALUES (1, 1, 3, '2024-01-09', 'open'), (2, 2, 7, '2024-02-09', 'shut');
