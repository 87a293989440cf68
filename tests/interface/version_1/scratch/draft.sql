CREATE VIEW draft AS SELECT amount FROM sales;
