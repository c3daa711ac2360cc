"""What a reader sees in place of the names in the tables."""

NAMES = {
    "cifar10": "CIFAR-10",
    "cifar100": "CIFAR-100",
    "svhn": "SVHN",
    "tiny-imagenet": "Tiny-ImageNet",
    "lsun": "LSUN",
    "mnist": "MNIST",
    "fashion-mnist": "Fashion-MNIST",
    "ambiguous-mnist": "Ambiguous-MNIST",
    "dirty-mnist": "Dirty-MNIST",
    "ensemble": "Ensemble",
    "laplace": "Laplace",
    "dropout": "Dropout",
    "lenet": "LeNet",
    "mlp": "MLP",
    "small-cnn": "Small CNN",
    "vgg16": "VGG-16",
    "resnet18": "ResNet-18",
    "whitened-resnet": "Small whitened ResNet",
    "wide-resnet-28-10": "Wide ResNet",
    "densenet169": "DenseNet-169",
    "regnet-y-800mf": "RegNet-Y",
}


def display_name(name: str) -> str:
    """A name that is not listed, such as `svhn-part`, stays as it is."""
    return NAMES.get(name, name)
