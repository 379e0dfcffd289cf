# The image for the judge, who mounts /dataset, /inference and /result. Build it in this folder:
#   docker build -t dialect .
FROM python:3.12-slim
COPY requirements.txt /tmp/requirements.txt
RUN pip install --no-cache-dir -r /tmp/requirements.txt
WORKDIR /inference
CMD ["/inference/inference.sh"]
