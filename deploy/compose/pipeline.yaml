pipeline: shop
commitInterval: 2s
source:
  kind: mysql
  uri: mysql://mirror:${DB_PASSWORD}@mysql:3306/shop
sink:
  uri: http://catalog:8181
  namespace: lake
  properties:
    s3.endpoint: http://minio:9000
    s3.path-style-access: "true"
tables:
  - source: shop.orders
    primaryKey: [id]
