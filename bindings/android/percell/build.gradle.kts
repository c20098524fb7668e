plugins {
    id("com.android.library")
    id("org.jetbrains.kotlin.android")
}

val leastAndroid = 24
val nativeLibraries = layout.buildDirectory.dir("jniLibs").get().asFile

android {
    namespace = "percell.android"
    compileSdk = 35
    defaultConfig {
        minSdk = leastAndroid
        consumerProguardFiles("consumer-rules.pro")
    }
    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
    sourceSets.getByName("main").jniLibs.srcDir(nativeLibraries)
}

kotlin {
    explicitApi()
    compilerOptions.jvmTarget.set(org.jetbrains.kotlin.gradle.dsl.JvmTarget.JVM_17)
}

// This always runs, as cargo knows best what has changed. cargo-ndk finds the NDK.
val buildNativeLibraries = tasks.register<Exec>("buildNativeLibraries") {
    workingDir = projectDir.parentFile
    
    commandLine(
        "cargo", "ndk", "--target", "arm64-v8a", "--target", "x86_64", "--platform", "$leastAndroid",
        "--output-dir", nativeLibraries.path, "build", "--locked", "--profile", "mobile",
    )
    if (providers.gradleProperty("percell.vulkan").orNull == "true") args("--features", "wgpu")
}

tasks.named("preBuild") { dependsOn(buildNativeLibraries) }
