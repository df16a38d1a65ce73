CREATE TABLE shop.orders (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer VARCHAR(100) NOT NULL,
  state ENUM('open', 'paid', 'shipped') NOT NULL DEFAULT 'open',
  total DECIMAL(10, 2) NOT NULL,
  created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP
);

INSERT INTO shop.orders (customer, state, total) VALUES
  ('Ana', 'open', 19.90),
  ('Bruno', 'paid', 250.00),
  ('Carla', 'shipped', 7.45),
  ('Davi', 'open', 82.10),
  ('Elisa', 'paid', 33.00);

-- An append table would need LOCK TABLES too.
CREATE USER mirror IDENTIFIED BY 'example';
GRANT SELECT ON shop.* TO mirror;
GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO mirror;
