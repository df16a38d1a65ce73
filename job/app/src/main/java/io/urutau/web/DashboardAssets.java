package io.urutau.web;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.jetty.http.HttpStatus;

/** Serves the dashboard's HTML, scripts and styles. They are all resources in the jar. */
final class DashboardAssets {
  private static final String OWN = "/io/urutau/web/";
  private static final String WEBJARS = "/META-INF/resources/webjars/";

  private static final Map<String, String> RESOURCES =
      Map.ofEntries(
          Map.entry("/", OWN + "index.html"),
          own("style.css"),
          own("icon.svg"),
          own("actions.js"),
          own("app.js"),
          own("charts.js"),
          own("connection.js"),
          own("entries.js"),
          own("failures.js"),
          own("format.js"),
          own("stream.js"),
          Map.entry("/assets/alpine.js", WEBJARS + "alpinejs/3.15.8/dist/module.esm.min.js"),
          Map.entry("/assets/chart.js", WEBJARS + "chart.js/4.5.1/dist/chart.umd.min.js"));

  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private DashboardAssets() {}

  static Optional<HttpReply> at(String path) {
    return Optional.ofNullable(RESOURCES.get(path)).map(DashboardAssets::read);
  }

  private static Map.Entry<String, String> own(String file) {
    return Map.entry("/assets/" + file, OWN + file);
  }

  private static HttpReply read(String resource) {
    try (InputStream in =
        Objects.requireNonNull(DashboardAssets.class.getResourceAsStream(resource), resource)) {
      String type = TYPES.get(resource.substring(resource.lastIndexOf('.') + 1));
      return new HttpReply(
          HttpStatus.OK_200, type + "; charset=utf-8", ByteBuffer.wrap(in.readAllBytes()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
