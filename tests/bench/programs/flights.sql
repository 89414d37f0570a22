-- SPDX-License-Identifier: GPL-2.0-only
-- Makes up a timetable, finds connections in it, and reschedules it.
CREATE TABLE airports(code TEXT PRIMARY KEY, number INTEGER UNIQUE, country TEXT);
CREATE TABLE flights(id INTEGER PRIMARY KEY, origin TEXT, target TEXT, leaves INTEGER,
                     minutes INTEGER, label TEXT);
CREATE INDEX departures ON flights(origin, leaves);

WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 399)
INSERT INTO airports
  SELECT char(65 + n % 26, 65 + n / 26, 65 + n * 7 % 26), n, 'land' || (n * n % 31) FROM numbers;
WITH RECURSIVE dice(n, x) AS (
  SELECT 1, 42 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM dice WHERE n < 9000)
INSERT INTO flights
  SELECT n, (SELECT code FROM airports WHERE number = x % 400),
         (SELECT code FROM airports WHERE number = x / 400 % 400),
         x / 17 % 1440, 40 + x / 19 % 300, printf('%c%04d', char(65 + x % 7), x % 9973)
  FROM dice;

CREATE TABLE connections AS
  SELECT early.origin, late.target, late.leaves + late.minutes - early.leaves AS minutes
  FROM flights AS early JOIN flights AS late ON late.origin = early.target
   AND late.leaves - 30 > early.leaves + early.minutes
   AND late.leaves BETWEEN early.leaves AND early.leaves + early.minutes + 130;
CREATE INDEX arrivals ON connections(target, minutes);
UPDATE flights SET leaves = (leaves + 45) % 1440 WHERE label LIKE 'b%' OR label LIKE '%77';
DELETE FROM flights WHERE target IN (SELECT code FROM airports WHERE country = 'land1');

SELECT (SELECT count(*) FROM connections) || ' ' ||
       (SELECT sum(best) FROM (SELECT min(minutes) AS best FROM connections
                               JOIN airports ON code = target GROUP BY origin, country)) || ' ' ||
       (SELECT count(DISTINCT lower(label)) FROM flights) || ' ' ||
       (SELECT id FROM flights ORDER BY leaves, label, id LIMIT 1 OFFSET 1000);
