kustomize: {images: ["web:application"]}
