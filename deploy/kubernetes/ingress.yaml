# Buyers' paths only. Operators and the shop's servers reach spillway-admin:8080 from inside the cluster.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: spillway
spec:
  tls:
    - hosts: [sale.shop.example]
      secretName: spillway-tls
  rules:
    - host: sale.shop.example
      http:
        paths:
          - path: /sale
            pathType: Prefix
            backend:
              service: { name: spillway-catalog, port: { name: http } }
          - path: /assets
            pathType: Prefix
            backend:
              service: { name: spillway-catalog, port: { name: http } }
          - path: /seckill/sales
            pathType: Prefix
            backend:
              service: { name: spillway-catalog, port: { name: http } }
          - path: /seckill/time
            pathType: Exact
            backend:
              service: { name: spillway-catalog, port: { name: http } }
          - path: /seckill
            pathType: Prefix
            backend:
              service: { name: spillway-gateway, port: { name: http } }
          - path: /ws/seckill/result
            pathType: Exact
            backend:
              service: { name: spillway-push, port: { name: http } }
