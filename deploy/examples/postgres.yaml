# One Postgres table, mirrored into an Iceberg REST catalog.
#
#   kubectl create secret generic shop-source --from-literal=uri='postgres://USER:PASSWORD@HOST:5432/shop'
#   kubectl create secret generic shop-catalog --from-literal=uri='https://HOST/api/catalog'
#   kubectl apply -f deploy/examples/postgres.yaml
#
# On minikube, the machine that it runs on is host.minikube.internal. A server there must listen on
# an address that minikube reaches, which on Linux is not 127.0.0.1.
apiVersion: urutau.io/v1alpha1
kind: CDCPipeline
metadata:
  name: shop
spec:
  secrets:
    source: shop-source
    catalog: shop-catalog
  definition:
    inline:
      pipeline: shop
      source:
        kind: postgres
        slotName: shop
      sink:
        namespace: lake
      tables:
        - source: public.orders
          primaryKey: [id]
