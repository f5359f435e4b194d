FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/crosswire ./cmd/crosswire && mkdir /out/state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/crosswire /usr/local/bin/crosswire
COPY --from=build --chown=nonroot:nonroot /out/state /state
# The second keeps local files under /state when CROSSWIRE_STATE is set to a PostgreSQL URL.
ENV CROSSWIRE_STATE=/state XDG_STATE_HOME=/state
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/crosswire"]
CMD ["--help"]
