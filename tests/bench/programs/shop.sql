-- SPDX-License-Identifier: GPL-2.0-only
-- Inserts, indexes, a trigger, joins, groups, sorts, patterns, updates and deletes.
CREATE TABLE answers(value INTEGER);
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city TEXT, spent INTEGER DEFAULT 0);
CREATE TABLE products(id INTEGER PRIMARY KEY, code TEXT UNIQUE, price INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, product INTEGER, amount INTEGER,
                    day INTEGER, note TEXT);
CREATE INDEX orders_by_customer ON orders(customer, day);
CREATE VIEW draws AS
  WITH RECURSIVE draw(n, r) AS (
    SELECT 1, 16807 UNION ALL SELECT n + 1, r * 16807 % 2147483647 FROM draw)
  SELECT n, r FROM draw;

BEGIN;
INSERT INTO customers(id, name, city)
  SELECT n, printf('customer %x', r), 'city ' || (r % 97) FROM draws LIMIT 6000;
INSERT INTO products SELECT n, 'P' || r, r % 900 + 10 FROM draws LIMIT 2000;
INSERT INTO orders
  SELECT n, r % 6000 + 1, r / 7 % 2000 + 1, r / 11 % 9 + 1, r / 13 % 365,
         CASE WHEN r % 5 THEN 'note ' || hex(r % 4096) END
  FROM draws LIMIT 45000;
COMMIT;
CREATE INDEX orders_by_product ON orders(product);
CREATE INDEX customers_by_name ON customers(name);

INSERT INTO answers
  SELECT sum(amount * price) FROM orders
  JOIN products ON products.id = product JOIN customers ON customers.id = customer
  GROUP BY city HAVING count(*) > 100;
INSERT INTO answers SELECT count(*) FROM orders WHERE note LIKE '%3_37%' OR day BETWEEN 10 AND 20;
INSERT INTO answers SELECT count(DISTINCT substr(note, 6, 6)) FROM orders;
INSERT INTO answers SELECT id FROM orders ORDER BY note DESC, day, id LIMIT 500 OFFSET 3000;
INSERT INTO answers
  SELECT sum((SELECT max(day) - min(day) FROM orders WHERE customer = customers.id))
  FROM customers WHERE name > 'customer 2';
INSERT INTO answers
  SELECT count(*) FROM orders WHERE product IN (SELECT id FROM products WHERE price % 3 = 0);

CREATE TRIGGER charge AFTER UPDATE OF amount ON orders BEGIN
  UPDATE customers SET spent = spent + new.amount WHERE id = new.customer;
END;
BEGIN;
UPDATE orders SET amount = amount + 1, note = upper(note) || '!' WHERE day % 4 = 0;
DELETE FROM orders WHERE product % 5 = 0;
COMMIT;
INSERT INTO answers SELECT sum(spent * length(name)) FROM customers;
INSERT INTO answers SELECT sum(amount) * day FROM orders GROUP BY day;

SELECT count(*) || ' ' || sum(value) FROM answers;
