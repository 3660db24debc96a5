# scripts/image replaces this stage with a folder, so the last stage may take only /image from it.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --locked --release --bin demarc && scripts/image-root target/release/demarc /image

# The binary and the C libraries that it links, and nothing else. It trusts only the cluster's own CA.
FROM scratch
COPY --from=build /image /
COPY LICENSE /usr/share/doc/demarc/LICENSE
# By number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["/usr/local/bin/demarc"]
CMD ["--help"]
