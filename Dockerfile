FROM python:3.13-slim AS build
RUN python -m venv /opt/elude
COPY . /source
RUN /opt/elude/bin/pip install --no-cache-dir --constraint /source/requirements.lock "/source[data,gym]"

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home elude && install --directory --owner elude --mode 700 /data /cache
COPY --from=build /opt/elude /opt/elude
ENV PATH=/opt/elude/bin:$PATH ELUDE_DATA=/data ELUDE_CACHE=/cache PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/elude
VOLUME /data
EXPOSE 8642
CMD ["elude", "serve", "--host", "0.0.0.0", "--port", "8642", "--no-browser"]
