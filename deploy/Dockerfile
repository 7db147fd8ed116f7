# From the project's root: docker build -f deploy/Dockerfile -t judgecert .
FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/judgecert \
    && /opt/judgecert/bin/pip install --no-cache-dir --constraint /src/requirements.txt /src

FROM python:3.11-slim
RUN useradd --system --uid 10001 judgecert && install -d -o judgecert -m 700 /var/lib/judgecert
COPY --from=build /opt/judgecert /opt/judgecert
ENV PATH=/opt/judgecert/bin:$PATH JUDGECERT_HOME=/var/lib/judgecert
USER 10001
VOLUME /var/lib/judgecert
EXPOSE 8000
ENTRYPOINT ["judgecert"]
CMD ["serve", "--host", "0.0.0.0"]
