FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --locked --release --bin demarc && cp target/release/demarc /demarc

# The same Debian release as above, so the same C library. It has no shell and no package manager.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /demarc /usr/local/bin/demarc
COPY LICENSE /usr/share/doc/demarc/LICENSE
# By number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["/usr/local/bin/demarc"]
CMD ["--help"]
