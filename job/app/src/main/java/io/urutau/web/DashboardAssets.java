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
      Map.of(
          "/",
          OWN + "index.html",
          "/assets/style.css",
          OWN + "style.css",
          "/assets/icon.svg",
          OWN + "icon.svg",
          "/assets/app.js",
          OWN + "app.js",
          "/assets/connection.js",
          OWN + "connection.js",
          "/assets/entries.js",
          OWN + "entries.js",
          "/assets/charts.js",
          OWN + "charts.js",
          "/assets/format.js",
          OWN + "format.js",
          "/assets/alpine.js",
          WEBJARS + "alpinejs/3.15.8/dist/module.esm.min.js",
          "/assets/chart.js",
          WEBJARS + "chart.js/4.5.1/dist/chart.umd.min.js");

  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private DashboardAssets() {}

  static Optional<HttpReply> at(String path) {
    return Optional.ofNullable(RESOURCES.get(path)).map(DashboardAssets::read);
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
