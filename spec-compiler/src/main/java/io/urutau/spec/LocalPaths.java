package io.urutau.spec;

import io.urutau.spec.model.Place;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/** Makes paths absolute, since the job runs in other folders than the command that starts it. */
final class LocalPaths {
  private LocalPaths() {}

  static Optional<String> absolute(Path baseFolder, String path, Place place) {
    if (path.startsWith("~")) {
      return place.refuse("~ is not expanded; write ${HOME}");
    }
    try {
      return Optional.of(baseFolder.resolve(path).normalize().toString());
    } catch (InvalidPathException quotesTheText) {
      return place.refuse("has a character that this system does not allow in a path");
    }
  }
}
