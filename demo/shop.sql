-- A tea and homeware shop. Every value follows from the row's number, so each copy of the sample is the same.
DROP DATABASE IF EXISTS shop;
CREATE DATABASE shop CHARACTER SET utf8mb4;
USE shop;
SET time_zone = '+00:00';

CREATE TABLE customers (
  id INT UNSIGNED PRIMARY KEY,
  name VARCHAR(120) NOT NULL,
  email VARCHAR(190) NOT NULL,
  phone VARCHAR(24),
  city VARCHAR(60) NOT NULL,
  postal_code VARCHAR(12) NOT NULL,
  loyalty_points INT UNSIGNED NOT NULL,
  joined_on DATE NOT NULL,
  KEY by_email (email)
);

CREATE TABLE products (
  id INT UNSIGNED PRIMARY KEY,
  sku CHAR(9) NOT NULL UNIQUE,
  title VARCHAR(120) NOT NULL,
  price DECIMAL(10, 2) NOT NULL,
  attributes JSON NOT NULL
);

CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  customer_id INT UNSIGNED NOT NULL,
  status ENUM('placed', 'paid', 'shipped', 'delivered', 'refunded') NOT NULL,
  total DECIMAL(12, 2) NOT NULL,
  note VARCHAR(200),
  placed_at TIMESTAMP(3) NOT NULL,
  KEY by_customer (customer_id)
);

CREATE TABLE order_items (
  order_id BIGINT NOT NULL,
  line_no TINYINT NOT NULL,
  product_id INT UNSIGNED NOT NULL,
  quantity SMALLINT NOT NULL,
  unit_price DECIMAL(10, 2) NOT NULL,
  PRIMARY KEY (order_id, line_no)
);

CREATE TABLE reviews (
  id INT UNSIGNED PRIMARY KEY,
  product_id INT UNSIGNED NOT NULL,
  customer_id INT UNSIGNED NOT NULL,
  stars TINYINT NOT NULL,
  body TEXT NOT NULL,
  written_at DATETIME NOT NULL
);

CREATE TABLE digits (d INT PRIMARY KEY);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
-- r is a scatter of n, for picking among choices.
CREATE TABLE numbers (n INT PRIMARY KEY, r BIGINT NOT NULL);
INSERT INTO numbers
SELECT n, CRC32(n) FROM (
  SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d + 100000 * g.d AS n
  FROM digits a, digits b, digits c, digits e, digits f, digits g WHERE g.d < 2
) sequence WHERE n <= 150000 ORDER BY n;

INSERT INTO customers
SELECT n,
  IF(n % 3,
    CONCAT(ELT(1 + r % 11, '王', '李', '张', '刘', '陈', '杨', '黄', '赵', '周', '吴', '欧阳'),
           ELT(1 + r % 13, '伟', '芳', '秀英', '静', '磊', '子涵', '欣怡', '浩然', '梓轩', '雨桐', '建国', '敏', '思远')),
    CONCAT(ELT(1 + r % 7, 'Amelia', 'Noah', 'Zoë', 'Mateo', 'Priya', 'Søren', 'Chloé'), ' ',
           ELT(1 + r % 9, 'Smith', 'García', 'Müller', 'O''Brien', 'Patel', 'Tanaka', 'Rossi', 'Novák', 'Okafor'))),
  CONCAT('customer', n, '@example.com'),
  CONCAT('+86 1', 30 + r % 59, ' 5550 ', LPAD(n % 10000, 4, '0')),
  ELT(1 + r % 8, '上海', '北京', '深圳', '杭州', '成都', '广州', '南京', '厦门'),
  ELT(1 + r % 8, 200000, 100000, 518000, 310000, 610000, 510000, 210000, 361000) + r % 97,
  r % 9000,
  DATE '2021-01-01' + INTERVAL n DIV 20 DAY
FROM numbers WHERE n <= 20000;

INSERT INTO products
SELECT n, CONCAT('TEA-', LPAD(n, 5, '0')),
  CONCAT(ELT(1 + n % 10, '西湖龙井 Longjing', '武夷大红袍 Da Hong Pao', '云南普洱 Pu''er', '安溪铁观音 Tieguanyin',
                         '茉莉花茶 Jasmine', '白毫银针 Silver Needle', '祁门红茶 Keemun', '碧螺春 Biluochun',
                         '正山小种 Lapsang', '凤凰单丛 Dancong'),
         ', ', 2019 + n DIV 10 % 6, ', ', 50 * (1 + n DIV 60), ' g'),
  (1 + n DIV 60) * (12 + r % 30) - 0.10,
  JSON_OBJECT('grams', 50 * (1 + n DIV 60), 'harvest', 2019 + n DIV 10 % 6, 'packing', ELT(1 + r % 3, '铁罐', '礼盒', '纸袋'))
FROM numbers WHERE n < 600;

INSERT INTO order_items
SELECT STRAIGHT_JOIN 1000000 + n, d + 1, products.id, 1 + (r DIV 7 + d) % 3, price
FROM numbers JOIN digits ON d <= r % 4 JOIN products ON products.id = 1 + (r DIV 5 + d * 131) % 599;

INSERT INTO orders
SELECT order_id, 1 + r % 20000,
  CASE WHEN r % 41 = 0 THEN 'refunded' WHEN n > 149500 THEN 'placed' WHEN n > 148000 THEN 'paid'
       WHEN n > 145000 THEN 'shipped' ELSE 'delivered' END,
  total,
  ELT(1 + r % 29, '请放在快递柜，谢谢', 'Gift wrap, please 🎁', '工作日送达', 'Ring twice'),
  TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 300000000 + r % 200000 * 1000 MICROSECOND
FROM (SELECT order_id, SUM(quantity * unit_price) AS total FROM order_items GROUP BY order_id) totals
JOIN numbers ON n = order_id - 1000000;

INSERT INTO reviews
SELECT n, 1 + r % 599, 1 + r % 20000, ELT(1 + r % 6, 5, 5, 4, 5, 3, 2),
  ELT(1 + r % 6, '茶香浓郁，回甘持久，会回购。', 'Fresh and sweet. Good for five steeps 🍵', '包装很好，物流也快。',
                 '送给父亲的，他很喜欢 👍', 'Fine, but weaker than last year''s.', '到货时罐子被压扁了。\n希望改进包装。'),
  TIMESTAMP '2024-01-05 09:00:00' + INTERVAL n * 53 MINUTE
FROM numbers WHERE n <= 12000;

-- Customers whom the CRM's narrower table cannot hold.
UPDATE customers SET name = '上海浦东新区陆家嘴金融贸易区明前春茶文化传播与进出口贸易股份有限公司第三采购部（张经理收）' WHERE id IN (412, 9730);
UPDATE customers SET name = 'María de los Ángeles Fernández de Córdoba y Álvarez de Toledo' WHERE id = 15021;
UPDATE customers SET loyalty_points = 40000 + id WHERE id IN (7, 88, 1203, 6410);
UPDATE customers SET city = 'London', postal_code = 'SW1A 2AA' WHERE id IN (3003, 12345);
UPDATE customers SET city = 'Toronto', postal_code = 'M5V 3L9' WHERE id = 18000;
UPDATE customers SET phone = NULL WHERE id IN (256, 4096, 8192, 16384, 19999);
UPDATE customers SET email = CONCAT('customer', id - 1, '@example.com') WHERE id IN (5001, 14001);

DROP TABLE digits, numbers;

-- Made last: its presence says that the sample is whole.
CREATE VIEW monthly_sales AS
SELECT DATE_FORMAT(placed_at, '%Y-%m') AS month, COUNT(*) AS orders, SUM(total) AS revenue
FROM orders WHERE status <> 'refunded' GROUP BY month;
