!> Solves -Laplace(u) = f on the unit square, with u = 0 on its edge, by conjugate gradients on N x N inner points.
program poisson
  use, intrinsic :: iso_fortran_env, only: error_unit, int64
  use mpi_f08
  use plain
  use poisson_kernels
  implicit none

  double precision, allocatable, dimension(:, :) :: x, r, p, q
  double precision, allocatable, dimension(:) :: t, profile, bend
  type(cg_start_handle) :: start
  type(cg_iterate_handle) :: iterate
  type(cg_iterate_exactly_handle) :: iterate_exactly
  type(MPI_Comm) :: grid
  character(64) :: method
  integer :: n, most_iterations, rank, nx, ny, first(2), iterations, i, j
  double precision :: h, rr, goal, error, own_error, began, fastest

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call read_arguments()
  call decompose()

  ! The solution is profile(x) * profile(y), and bend is minus the second derivative of profile. Every rank computes all
  ! of both, since a vectorized exp rounds by position.
  h = 1d0 / (n + 1)
  allocate (t(n), profile(n), bend(n))
  t(:) = [(i * h, i=1, n)]
  profile(:) = t * (1 - t) * exp(t)
  bend(:) = t * (t + 3) * exp(t)
  allocate (x(0:nx + 1, 0:ny + 1), r(0:nx + 1, 0:ny + 1), p(0:nx + 1, 0:ny + 1), source=0d0)
  if (method == "plain") allocate (q, source=x)
  do concurrent(j=1:ny, i=1:nx)
    r(i, j) = h * h * (bend(first(1) + i) * profile(first(2) + j) + profile(first(1) + i) * bend(first(2) + j))
  end do

  call start%create()
  call iterate%create()
  call iterate_exactly%create()
  call start%run(grid%MPI_VAL, r(1:nx, 1:ny), p, rr)
  goal = 1d-20 * rr
  fastest = huge(fastest)
  iterations = 0
  do while (rr > goal .and. iterations < most_iterations)
    began = MPI_Wtime()
    select case (method)
    case ("weft")
      call iterate%run(grid%MPI_VAL, x(1:nx, 1:ny), r(1:nx, 1:ny), p, rr)
    case ("exact")
      call iterate_exactly%run(grid%MPI_VAL, x(1:nx, 1:ny), r(1:nx, 1:ny), p, rr)
    case default
      call iterate_plainly(grid, nx, ny, x, r, p, q, rr)
    end select
    fastest = min(fastest, MPI_Wtime() - began)
    iterations = iterations + 1
  end do

  own_error = 0
  do j = 1, ny
    do i = 1, nx
      own_error = max(own_error, abs(x(i, j) - profile(first(1) + i) * profile(first(2) + j)))
    end do
  end do
  call MPI_Reduce(own_error, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, 0, grid)
  if (rank == 0) print "('iterations=', i0, ' error=', g0, ' residual=', g0, ' seconds=', es9.3)", &
    iterations, error, sqrt(rr), fastest

  call start%destroy()
  call iterate%destroy()
  call iterate_exactly%destroy()
  call MPI_Comm_free(grid)
  call MPI_Finalize()

contains

  !> Anything but digits gives 0.
  integer function number_at(position)
    integer, intent(in) :: position
    character(64) :: word
    call get_command_argument(position, word)
    number_at = 0
    if (len_trim(word) >= 1 .and. len_trim(word) <= 9 .and. verify(trim(word), "0123456789") == 0) read (word, *) number_at
  end function

  subroutine read_arguments()
    n = number_at(1)
    method = "weft"
    most_iterations = huge(n)
    if (command_argument_count() >= 2) call get_command_argument(2, method)
    if (command_argument_count() >= 3) most_iterations = number_at(3)
    if (n >= 1 .and. most_iterations >= 1 .and. command_argument_count() <= 3 .and. &
        any(method == ["weft ", "exact", "plain"])) return
    if (rank == 0) write (error_unit, "(a)") "usage: poisson N [weft|exact|plain [MOST_ITERATIONS]], with N above 0"
    call MPI_Finalize()
    stop 2, quiet = .true.
  end subroutine

  subroutine decompose()
    integer :: ranks, extents(2), own(2), last(2)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    extents = 0
    call MPI_Dims_create(ranks, 2, extents)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, extents, [.false., .false.], .false., grid)
    call MPI_Cart_coords(grid, rank, 2, own)
    first = int(int(n, int64) * own / extents)
    last = int(int(n, int64) * (own + 1) / extents)
    nx = last(1) - first(1)
    ny = last(2) - first(2)
    if (method /= "plain" .or. n >= maxval(extents)) return
    if (rank == 0) write (error_unit, "(a)") "poisson: the plain loops need a point on every rank"
    call MPI_Finalize()
    stop 2, quiet = .true.
  end subroutine

end program
