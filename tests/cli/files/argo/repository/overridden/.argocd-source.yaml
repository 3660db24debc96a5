path: ignored
kustomize: {namePrefix: folder-, nameSuffix: null, images: ["web:folder"]}
