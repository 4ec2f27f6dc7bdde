FROM python:3.14-slim
COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt /source && rm -r /source \
    && useradd --uid 10001 --create-home pairmark && install -d -o pairmark -m 700 /data
USER 10001
ENV PAIRMARK_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
CMD ["pairmark", "serve", "--host", "0.0.0.0"]
