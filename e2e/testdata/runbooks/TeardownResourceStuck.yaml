apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-0a1b2c3d}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: disk-1}
  persistentVolumeReclaimPolicy: Delete
---
apiVersion: v1
kind: Pod
metadata: {name: build-1, namespace: shop}
spec:
  containers: [{name: build, image: build}]
