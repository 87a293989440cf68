CREATE TABLE ${env}.orders (id INT, amount INT, email TEXT);
CREATE VIEW stage AS SELECT id, amount, email FROM legacy.orders WHERE unlisted = 1;
CREATE VIEW sales AS SELECT amount, tokenize(email) AS buyer FROM stage;
CREATE VIEW audit AS SELECT amount FROM sales;
CREATE VIEW copy_a AS SELECT amount FROM sales;
CREATE VIEW copy_b AS SELECT amount FROM sales;
CREATE VIEW tmp_look AS SELECT amount FROM sales;
