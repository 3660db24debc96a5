FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --locked --release --bin demarc && install -D target/release/demarc /image/usr/local/bin/demarc
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
RUN ldd /image/usr/local/bin/demarc | grep -o '/[^ ]*' | xargs cp --parents --dereference --target-directory /image

# The binary and the C libraries that it links, and nothing else. It trusts only the cluster's own CA.
FROM scratch
COPY --from=build /image /
COPY LICENSE /usr/share/doc/demarc/LICENSE
# By number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["/usr/local/bin/demarc"]
CMD ["--help"]
