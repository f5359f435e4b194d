FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/crosswire ./cmd/crosswire && mkdir /out/state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/crosswire /usr/local/bin/crosswire
COPY --from=build --chown=nonroot:nonroot /out/state /state
ENV CROSSWIRE_STATE=/state
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/crosswire"]
CMD ["--help"]
