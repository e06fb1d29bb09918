# This workflow has not been run yet.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  wheels:
    name: Lint and tests, on the rclpy wheels
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        python: ["3.10", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run

  jazzy:
    name: All tests, the launch tests too, on ROS 2 Jazzy
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 40
    env:
      # Lets rosdep install rosbags with pip on Ubuntu 24.04.
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/tioc_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install --yes python3-pip
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --rosdistro jazzy --default-yes
          pip install onvif-zeep-async
      - name: Build and test
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
