package io.urutau.sink;

import io.urutau.error.UrutauException;

/**
 * A client library that ships in a jar of its own, because few pipelines need it. The launchers and
 * the image have all of these jars on the class path, and {@code flink run} is given one by {@code
 * --sdk}.
 *
 * @param file the jar's file name
 * @param purpose what needs the jar, such as "Azure storage"
 * @param markerClass the name of a class that only this jar has
 */
public record SdkJar(String file, String purpose, String markerClass) {

  public boolean isPresent() {
    String resource = markerClass.replace('.', '/') + ".class";
    return SdkJar.class.getClassLoader().getResource(resource) != null;
  }

  /** Fails unless the jar is present. Call this before using a class that depends on the jar. */
  public void require() {
    if (!isPresent()) {
      throw missing();
    }
  }

  public UrutauException missing() {
    return SinkCodes.SDK_MISSING.error(purpose, file);
  }
}
