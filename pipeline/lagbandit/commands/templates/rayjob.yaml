# Runs a lagbandit command on a Ray cluster that KubeRay 1.5.1 or later makes for it, and deletes afterwards.
# Set the image, the command and the Secret of the S3 keys, and then: kubectl apply -f rayjob.yaml
# The image needs lagbandit[jobs] with Ray {ray_version}, your plug-ins and their data.
# To resume a sweep, delete the RayJob and apply it again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lagbandit-ray
data:
  ray_bootstrap_config.yaml: "{}" # without this file, Ray's dashboard asks cloud metadata addresses
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: lagbandit
spec:
  entrypoint: lagbandit run study=leaderboard out=s3://YOUR-BUCKET/leaderboard
  backoffLimit: 0 # status 1 is a finding, and no reason to run again
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "{ray_version}"
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
    autoscalerOptions:
      idleTimeoutSeconds: 30 # so the workers are gone while the report is drawn
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # the head runs the command, and no tasks
        disable-usage-stats: "true"
      template:
        spec:
          containers:
            - name: head
              image: &image YOUR-REGISTRY/lagbandit
              env: &variables
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_USAGE_STATS_REPORT_URL, value: "disabled:"}
              envFrom:
                - secretRef:
                    name: YOUR-S3-KEYS # AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION
              resources:
                limits: {cpu: 2, memory: 8Gi}
              volumeMounts:
                - name: ray-config
                  mountPath: /home/ray/ray_bootstrap_config.yaml # in the HOME of the image's user
                  subPath: ray_bootstrap_config.yaml
          volumes:
            - name: ray-config
              configMap:
                name: lagbandit-ray
    workerGroupSpecs:
      - groupName: workers
        replicas: 0
        minReplicas: 0
        maxReplicas: 16
        rayStartParams: {}
        template:
          spec:
            restartPolicy: Never # the autoscaler replaces a lost worker
            containers:
              - name: worker
                image: *image
                env: *variables
                resources:
                  limits: {cpu: 8, memory: 16Gi}
